// The pages that come before a sign-in is complete.

import { Check, Field } from "../parts/inputs.js";
import { Problem, useTitle } from "../parts/messages.js";
import { html } from "../preact.js";
import { credentials, signIn, signOut } from "../service/credentials.js";
import { jsonAs } from "../service/http.js";
import { leaveForProvider } from "../service/openid.js";
import { useAction, useReading } from "../service/reading.js";

const REFUSED = "That key was refused. It may be mistyped, revoked or expired.";

export function SignIn({ refusal }) {
  const { value: provider, error } = useReading((signal) => jsonAs(null, "api/sign-in", { signal }), []);
  const attempt = useAction((_, begin) => begin());
  const withProvider = (asksWho) => () => attempt.run(() => leaveForProvider(provider, { asksWho }));

  async function withKey({ key, lasting }) {
    const token = key.value.trim();
    // An HTTP header cannot hold other characters, so `fetch` would throw.
    if (!/^[ -~]+$/.test(token)) throw new Error(REFUSED);
    await jsonAs({ token }, "api/me").catch((error) => {
      throw error.status === 401 ? new Error(REFUSED) : error;
    });
    signIn({ token }, { lasting: lasting.checked });
  }

  function onSubmit(event) {
    event.preventDefault();
    attempt.run(() => withKey(event.target.elements));
  }

  // After a sign-out, the provider may still remember the last user, and would let the next one in under that name.
  return html`
    <${Card} title="Sign in to Thoughtline" onSubmit=${onSubmit}>
      <${Problem} error=${attempt.error ?? error ?? refusal} />
      ${
        provider?.clientId &&
        html`
        <button type="button" class="primary" onClick=${withProvider(refusal.wasSignedOut)}>
          Continue with ${new URL(provider.issuer).host}
        </button>
        <button type="button" class="link" onClick=${withProvider(true)}>Use another account</button>
        <p class="or">or</p>
      `
      }
      <${Field} label="API key" name="key" type="password" autocomplete="current-password" required autofocus />
      <${Check} name="lasting">Stay signed in on this device<//>
      <button class=${provider?.clientId ? null : "primary"} aria-disabled=${attempt.isBusy}>Sign in</button>
      <small>To make a key, run <code>thoughtline keys create TENANT</code></small>
    <//>
  `;
}

export function SigningIn() {
  return html`<${Card} title="Signing in"><p class="note" role="status">Waiting for the sign-in provider…</p><//>`;
}

/** For a token that fits several tenants. */
export function ChooseTenant({ tenants }) {
  const choose = (tenant) => () => signIn({ ...credentials.value, tenant });
  return html`
    <${Card} title="Choose a team">
      ${tenants.map((tenant) => html`<button type="button" onClick=${choose(tenant)}>${tenant}</button>`)}
      <button type="button" class="link" onClick=${signOut}>Sign out</button>
    <//>
  `;
}

function Card({ title, onSubmit, children }) {
  useTitle(title);
  return html`
    <main class="sign-in">
      <form onSubmit=${onSubmit}>
        <img src="dashboard/icon.svg" alt="" width="40" height="40" />
        <h1>${title}</h1>
        ${children}
      </form>
    </main>
  `;
}
