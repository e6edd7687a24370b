import { Problem, useTitle } from "../parts/messages.js";
import { html } from "../preact.js";
import { keep } from "../service/credentials.js";
import { check, json } from "../service/http.js";
import { leaveForProvider } from "../service/openid.js";
import { useAction, useReading } from "../service/reading.js";

const REFUSED = "That key was refused. It may be mistyped, revoked or expired.";

export function SignIn({ refusal }) {
  useTitle("Sign in");
  const { value: provider } = useReading((signal) => json("api/sign-in", { signal }), []);
  const attempt = useAction((signIn) => signIn());

  async function withKey({ key, lasting }) {
    const token = key.value.trim();
    // No header can hold other characters.
    if (!/^[ -~]+$/.test(token)) throw new Error(REFUSED);
    await check(token).catch((error) => Promise.reject(error.status === 401 ? new Error(REFUSED) : error));
    keep({ token }, { lasting: lasting.checked });
  }

  function onSubmit(event) {
    event.preventDefault();
    attempt.run(() => withKey(event.target.elements));
  }

  return html`
    <main class="sign-in">
      <form onSubmit=${onSubmit}>
        <img src="dashboard/icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to Thoughtline</h1>
        <${Problem} error=${attempt.error ?? refusal} />
        ${provider?.clientId &&
        html`
          <button type="button" class="primary" onClick=${() => attempt.run(() => leaveForProvider(provider))}>
            Continue with ${new URL(provider.issuer).host}
          </button>
          <p class="or">or</p>
        `}
        <div class="field">
          <label for="key">API key</label>
          <input id="key" type="password" autocomplete="current-password" required autofocus />
        </div>
        <label class="check"><input name="lasting" type="checkbox" />Stay signed in on this device</label>
        <button class=${provider?.clientId ? null : "primary"}>Sign in</button>
        <small>To make a key, run <code>thoughtline keys create TENANT</code></small>
      </form>
    </main>
  `;
}
