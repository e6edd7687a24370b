// What the page signs its requests with, and whether the service has asked for something better.

import { Watched } from "../watched.js";

const NAME = `thoughtline.credentials:${location.pathname}`;

/** `{token}` for a key. From an OpenID provider, it also has `provider` and perhaps `refreshToken`. */
export const credentials = new Watched(JSON.parse(sessionStorage.getItem(NAME) ?? localStorage.getItem(NAME)));

/** Set while the page needs a sign-in, with a `message` if one has failed. */
export const refusal = new Watched(null);

/** Unless they are to be `lasting`, the credentials go when the tab closes. */
export function keep(given, { lasting = false } = {}) {
  forget();
  (lasting ? localStorage : sessionStorage).setItem(NAME, JSON.stringify(given));
  credentials.set(given);
  refusal.set(null);
}

export function signOut(message) {
  forget();
  credentials.set(null);
  refusal.set({ message });
}

function forget() {
  sessionStorage.removeItem(NAME);
  localStorage.removeItem(NAME);
}
