// Requests to the service. Paths are relative to the page.

import { signed } from "./credentials.js";
import { Failure } from "./failure.js";
import { parse } from "./json.js";

/** A request that hangs holds one of the browser's six connections, so it must end. */
const PATIENCE_MS = 20_000;
const LARGEST_PAGE = 1000;

/** A template tag for paths, which escapes each value. */
export function path(parts, ...values) {
  // A browser resolves the segments "." and ".." even when they are escaped. The service drops space around a name.
  return String.raw(parts, ...values.map((value) => encodeURIComponent(/^\.\.?$/.test(value) ? `${value} ` : value)));
}

/** Gives the response, whose body may take any time. A `query` value is a text or a list, and is left out if empty. */
export function request(target, options) {
  return signed((credentials) => send(target, options, credentials));
}

export function json(target, options = {}) {
  return signed((credentials) => jsonAs(credentials, target, options));
}

/** Sends the given credentials, which need not be the page's own. */
export async function jsonAs(credentials, target, options = {}) {
  const late = AbortSignal.timeout(PATIENCE_MS);
  const signal = AbortSignal.any([late, options.signal ?? late]);
  try {
    return parse(await (await send(target, { ...options, signal }, credentials)).text());
  } catch (error) {
    if (late.aborted) throw new Failure(0, "The service does not answer.");
    throw error instanceof Failure ? error : new Failure(0, "The service's answer was cut off, or was not JSON.");
  }
}

/** Reads pages until `wanted` items of `field` are found, but not for ever, since a page of a search can be empty. */
export async function pages(target, field, wanted, { query, signal }) {
  const items = [];
  let first, cursor;
  for (let calls = 0; calls < wanted / 5 && items.length < wanted; calls++) {
    const limit = Math.min(wanted - items.length, LARGEST_PAGE);
    const page = await json(target, { query: { ...query, limit, cursor }, signal });
    first ??= page;
    items.push(...page[field]);
    if (!(cursor = page.nextCursor)) break;
  }
  return { ...first, items, hasMore: Boolean(cursor) };
}

async function send(target, { query = {}, body, headers, ...options }, credentials) {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  const search = new URLSearchParams(pairs.filter(([, value]) => value));
  const response = await fetch(search.size ? `${target}?${search}` : target, {
    ...options,
    cache: "no-store",
    body: body && JSON.stringify(body),
    headers: {
      ...(credentials && { authorization: `Bearer ${credentials.token}` }),
      ...(credentials?.tenant && { "x-tenant": credentials.tenant }),
      ...(body && { "content-type": "application/json" }),
      ...headers,
    },
  }).catch(() => Promise.reject(new Failure(0, "The service cannot be reached.")));
  if (response.ok) return response;
  // A proxy may answer with anything.
  const refusal = (await response.json().catch(() => null)) ?? {};
  const message = refusal.errors?.map((each) => each.message).join(" ") ?? refusal.error?.message;
  throw new Failure(response.status, message ?? `The service answered with status ${response.status}.`, refusal);
}
