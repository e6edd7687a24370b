// Talks to an OpenID provider: the authorization code flow with PKCE, as a public client. It keeps no tokens.

import { Failure } from "./failure.js";

const ATTEMPT = "thoughtline.attempt";
const HERE = location.origin + location.pathname;
const PATIENCE_MS = 10_000;

/** With `asksWho`, the provider shows its sign-in page even if it remembers a user. */
export async function leaveForProvider(provider, { asksWho }) {
  if (!crypto.subtle) throw new Error("Signing in through a provider needs HTTPS.");
  if (!provider.authorizationEndpoint) throw new Error("The service cannot reach the provider. Reload to try again.");
  const attempt = { provider, state: secret(), verifier: secret(), place: location.hash };
  sessionStorage.setItem(ATTEMPT, JSON.stringify(attempt));
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier));
  const url = new URL(provider.authorizationEndpoint);
  const query = {
    response_type: "code",
    client_id: provider.clientId,
    redirect_uri: HERE,
    scope: provider.scopes.join(" "),
    state: attempt.state,
    code_challenge: base64url(new Uint8Array(challenge)),
    code_challenge_method: "S256",
    ...(asksWho && { prompt: "login" }),
    ...audience(provider),
  };
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  location.assign(url);
}

/** If the provider has just sent the browser back, restores the address and gives a promise of the credentials. */
export function returnFromProvider() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  if (!answer.state) return null;
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT));
  const isOurs = answer.state === attempt?.state;
  history.replaceState(null, "", HERE + (isOurs ? attempt.place : location.hash));
  if (!isOurs) return Promise.reject(new Error("It was not started in this tab."));
  sessionStorage.removeItem(ATTEMPT);
  if (answer.error) return Promise.reject(new Error(answer.error_description ?? answer.error));
  const { provider, verifier } = attempt;
  const grant = { grant_type: "authorization_code", code: answer.code, code_verifier: verifier, redirect_uri: HERE };
  return redeem(provider, grant).then((tokens) => ({ ...tokens, provider }));
}

export function refresh({ provider, refreshToken }) {
  return redeem(provider, { grant_type: "refresh_token", refresh_token: refreshToken });
}

/** Fails with status 401 only if the provider refuses the grant itself. Any other trouble may pass. */
async function redeem(provider, grant) {
  const body = new URLSearchParams({ ...grant, client_id: provider.clientId, ...audience(provider) });
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const response = await fetch(provider.tokenEndpoint, { method: "POST", body, signal }).catch(() => {
    throw new Failure(0, `The sign-in provider ${signal.aborted ? "does not answer" : "cannot be reached"}.`);
  });
  const answer = (await response.json().catch(() => null)) ?? {};
  if (answer.access_token) {
    return { token: answer.access_token, ...(answer.refresh_token && { refreshToken: answer.refresh_token }) };
  }
  // RFC 6749 refuses with 400 or 401, and Auth0 with 403.
  const isRefused = [400, 401, 403].includes(response.status) && answer.error;
  if (isRefused) throw new Failure(401, `The provider says: ${answer.error_description ?? answer.error}`);
  throw new Failure(503, `The sign-in provider answered with status ${response.status}, and gave no token.`);
}

/** RFC 8707 calls it `resource`, and wants a URI. Some providers know it only as `audience`. */
function audience({ audience }) {
  return URL.canParse(audience) ? { resource: audience, audience } : { audience };
}

export function secret() {
  return base64url(crypto.getRandomValues(new Uint8Array(32)));
}

function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}
