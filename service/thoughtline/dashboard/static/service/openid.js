// Sign-in through an OpenID provider: the authorization code flow with PKCE, as a public client.

import { reread } from "../route.js";
import { credentials, keep, signOut } from "./credentials.js";

const ATTEMPT = "thoughtline.sign-in";
const HERE = location.origin + location.pathname;

export async function leaveForProvider(provider) {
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
    scope: "openid",
    state: attempt.state,
    code_challenge: base64url(new Uint8Array(challenge)),
    code_challenge_method: "S256",
    ...audience(provider),
  };
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  location.assign(url);
}

/** Finishes a sign-in, if the provider has just sent the browser back. */
export async function returnFromProvider() {
  const answer = Object.fromEntries(new URLSearchParams(location.search));
  if (!answer.state) return;
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT));
  sessionStorage.removeItem(ATTEMPT);
  history.replaceState(null, "", HERE + (attempt?.place ?? ""));
  reread();
  try {
    if (answer.state !== attempt?.state) throw new Error("It was not started in this tab.");
    if (answer.error) throw new Error(answer.error_description ?? answer.error);
    const grant = { code: answer.code, code_verifier: attempt.verifier, redirect_uri: HERE };
    keep(await redeem(attempt.provider, { grant_type: "authorization_code", ...grant }));
  } catch (error) {
    signOut(`The sign-in failed. ${error.message}`);
  }
}

let renewal = null;

/** Whether there are newer credentials than the `refused`. Callers share a try: a refresh token may work once. */
export async function renew(refused) {
  if (credentials.value === refused && refused?.refreshToken) {
    const { provider, refreshToken } = refused;
    renewal ??= redeem(provider, { grant_type: "refresh_token", refresh_token: refreshToken })
      .then((renewed) => keep({ ...renewed, refreshToken: renewed.refreshToken ?? refreshToken }), console.warn)
      .finally(() => (renewal = null));
    await renewal;
  }
  return credentials.value !== null && credentials.value !== refused;
}

async function redeem(provider, grant) {
  const body = new URLSearchParams({ ...grant, client_id: provider.clientId, ...audience(provider) });
  const answer = await (await fetch(provider.tokenEndpoint, { method: "POST", body })).json();
  if (!answer.access_token) throw new Error(answer.error_description ?? answer.error);
  return { token: answer.access_token, refreshToken: answer.refresh_token, provider };
}

/** RFC 8707 calls it `resource`, and wants a URI. Some providers know it only as `audience`. */
function audience({ audience }) {
  return URL.canParse(audience) ? { resource: audience, audience } : { audience };
}

function secret() {
  return base64url(crypto.getRandomValues(new Uint8Array(32)));
}

function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}
