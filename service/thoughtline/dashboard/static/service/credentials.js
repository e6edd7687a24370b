// The one owner of the credentials. All tabs of a browser share one sign-in, so signing out ends it in all of them.
//
// A secret stays in `sessionStorage`, unless the user asks to stay signed in. `localStorage` holds a record of which
// sign-in is current, and a count of its renewals. A tab checks its own copy against those whenever they may have
// changed, and asks the other tabs for a newer copy. A restored or duplicated tab therefore cannot use an old one.

import { Watched } from "../watched.js";
import { Failure } from "./failure.js";
import { refresh, secret } from "./openid.js";
import { pause } from "./pause.js";

const COPY = `thoughtline.credentials:${location.pathname}`;
const RECORD = `thoughtline.sign-in:${location.pathname}`;
const RENEWALS = `thoughtline.renewals:${location.pathname}`;
/** Time enough for one tab to hear of what another has done. */
const NEWS_MS = 1000;

/** `{id, token}` for a key. A provider's sign-in adds `provider`, and perhaps `refreshToken` and `tenant`. */
export const credentials = new Watched(null);

/** Set while the page needs a sign-in. It has a `message` if one has ended, and `wasSignedOut` if the user ended it. */
export const refusal = new Watched(null);

/** How often a user has signed out in this browser. */
export const signOuts = new Watched(0);

const tabs = new BroadcastChannel(COPY);
let renewal = null;

/** Unless the credentials are `lasting`, they go when the last tab closes. */
export function signIn(given, { lasting = false } = {}) {
  const id = secret();
  announce({ id });
  (lasting ? localStorage : sessionStorage).setItem(COPY, JSON.stringify({ ...given, id, renewals: 0 }));
  sync();
}

export function signOut() {
  announce({ id: null, wasSignedOut: true, signOuts: signOuts.value + 1 });
  sync();
}

/**
 * Calls `send(credentials)`, which throws a `Failure` if it is refused, and calls it again after a renewal.
 * It never sends under the credentials of a later sign-in, which may be another person's.
 */
export async function signed(send) {
  const id = credentials.value?.id;
  let renewed = null;
  while (credentials.value?.id === id) {
    const used = credentials.value;
    try {
      return await send(used);
    } catch (error) {
      if (error.status !== 401) throw error;
      if (used !== credentials.value) continue;
      if (!used?.refreshToken || used === renewed) throw end(used, error);
      renewed = await renew(used);
    }
  }
  throw new Failure(401, "The sign-in has ended.");
}

/** Ends a sign-in that the service or the provider has refused, and returns that `error`. */
function end(used, error) {
  if (!used) refusal.set({ wasSignedOut: read(localStorage, RECORD)?.wasSignedOut });
  else if (used.id === read(localStorage, RECORD)?.id) {
    const message = used.provider ? `Your sign-in has ended. ${error.message}` : "Your key was revoked or has expired.";
    announce({ id: null, message });
    sync();
  }
  return error;
}

/** A refresh token may work only once, so the callers in a tab share one try, and the tabs take turns. */
function renew(used) {
  renewal ??= new Promise((resolve, reject) => {
    const turn = async () => {
      await spend(used).then(resolve, reject);
      await pause(NEWS_MS);
    };
    navigator.locks.request(COPY, turn).catch(reject);
  }).finally(() => (renewal = null));
  return renewal;
}

/** Gives the new credentials if this tab got them from the provider. */
async function spend(used) {
  sync();
  if (used !== credentials.value) return null;
  if (isBehind(used)) {
    // Another tab has spent this refresh token. Unless that tab hands over the new one, this tab must sign in again.
    await pause(2 * NEWS_MS);
    if (used === credentials.value) keep(null);
    return null;
  }
  const tokens = await refresh(used).catch((error) => Promise.reject(error.status === 401 ? end(used, error) : error));
  sync();
  if (used !== credentials.value) return null;
  localStorage.setItem(RENEWALS, used.renewals + 1);
  keep({ ...used, ...tokens, renewals: used.renewals + 1 });
  return credentials.value;
}

function announce(record) {
  localStorage.setItem(RECORD, JSON.stringify({ signOuts: signOuts.value, ...record }));
  localStorage.removeItem(COPY);
  localStorage.removeItem(RENEWALS);
}

function keep(copy) {
  sessionStorage.setItem(COPY, JSON.stringify(copy));
  sync();
}

/** Brings this tab in line with the record. */
function sync() {
  const record = read(localStorage, RECORD) ?? {};
  const isCurrent = (copy) => copy && copy.id === record.id;
  if (!isCurrent(read(sessionStorage, COPY))) sessionStorage.removeItem(COPY);
  const copy = [read(sessionStorage, COPY), read(localStorage, COPY)].find(isCurrent) ?? null;
  if (JSON.stringify(copy) !== JSON.stringify(credentials.value)) {
    credentials.set(copy);
    refusal.set(copy ? null : record);
  }
  signOuts.set(record.signOuts ?? 0);
  if (record.id && (!copy || isBehind(copy))) tabs.postMessage({ wanted: record.id });
}

function isBehind(copy) {
  return copy.renewals < read(localStorage, RENEWALS);
}

function read(storage, name) {
  return JSON.parse(storage.getItem(name));
}

tabs.onmessage = ({ data: { wanted, offered } }) => {
  const own = read(sessionStorage, COPY);
  if (wanted && own?.id === wanted && !isBehind(own)) tabs.postMessage({ offered: own });
  if (offered && offered.id === read(localStorage, RECORD)?.id && !isBehind(offered)) keep(offered);
};
// A page that was frozen, or kept for the Back button, has missed the storage events.
for (const name of ["storage", "pageshow", "visibilitychange"]) addEventListener(name, sync);
sync();
