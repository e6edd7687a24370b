// Requests to the service. Paths are relative to the page.

import { credentials, refusal, signOut } from "./credentials.js";
import { renew } from "./openid.js";

/** A request that did not succeed. Its `status` is 0 if there was no answer. */
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get willPass() {
    return this.status === 0 || this.status === 429 || this.status >= 502;
  }
}

/** A template tag for paths, which escapes each value. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

export async function request(target, options = {}) {
  let used = credentials.value;
  let response = await send(target, options, used);
  if (response.status === 401 && (await renew(used))) {
    used = credentials.value;
    response = await send(target, options, used);
  }
  if (response.status === 401 && !refusal.value && used === credentials.value) signOut(used && ended(used));
  return succeeded(response);
}

export async function json(target, options) {
  return (await request(target, options)).json();
}

/** Fails unless the service takes this key. */
export async function check(token) {
  await succeeded(await send("api/sessions", { query: { limit: 1 } }, { token }));
}

/** Reads pages until `wanted` items of `field` are found, but not for ever: a page of a search can be empty. */
export async function pages(target, field, wanted, { query, signal }) {
  const items = [];
  let cursor;
  for (let calls = 0; calls < wanted / 5 && items.length < wanted; calls++) {
    const limit = Math.min(wanted - items.length, 1000);
    const page = await json(target, { query: { ...query, limit, cursor }, signal });
    items.push(...page[field]);
    if (!(cursor = page.nextCursor)) break;
  }
  return { items, hasMore: Boolean(cursor) };
}

async function send(target, { query = {}, body, headers, ...options }, signed) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  try {
    return await fetch(search.size ? `${target}?${search}` : target, {
      ...options,
      cache: "no-store",
      body: body && JSON.stringify(body),
      headers: {
        ...(signed && { authorization: `Bearer ${signed.token}` }),
        ...(body && { "content-type": "application/json" }),
        ...headers,
      },
    });
  } catch {
    throw new Failure(0, "The service cannot be reached.");
  }
}

async function succeeded(response) {
  if (response.ok) return response;
  // A proxy may answer with anything.
  const { errors, error } = await response.json().catch(() => ({}));
  const message = errors?.map((each) => each.message).join(" ") ?? error?.message;
  throw new Failure(response.status, message ?? `The service answered with status ${response.status}.`);
}

function ended({ provider }) {
  if (provider) return "The service does not accept your sign-in. It may have expired.";
  return "Your key was revoked or has expired.";
}
