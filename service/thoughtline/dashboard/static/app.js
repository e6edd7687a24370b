// Starts the page: the sign-in, or the bar over one of the views.

import { Memories } from "./memories/view.js";
import { Loaded } from "./parts/messages.js";
import { html, render, useLayoutEffect, useMemo } from "./preact.js";
import { reread, route } from "./route.js";
import { credentials, refusal, signIn } from "./service/credentials.js";
import { connect } from "./service/feed.js";
import { json } from "./service/http.js";
import { McpClient } from "./service/mcp.js";
import { returnFromProvider } from "./service/openid.js";
import { useReading } from "./service/reading.js";
import { Sessions } from "./sessions/view.js";
import { Bar } from "./views/bar.js";
import { ChooseTenant, SignIn, SigningIn } from "./views/sign-in.js";
import { TryIt } from "./views/try.js";
import { useWatched } from "./watched.js";

const VIEWS = new Map([
  ["sessions", { name: "Sessions", View: Sessions }],
  ["memories", { name: "Memories", View: Memories }],
  ["try", { name: "Try it", View: TryIt }],
]);
/** A quiet feed looks the same as a service that hangs. Asking who is signed in this often tells them apart. */
const PROBE_MS = 5000;

function App() {
  const refused = useWatched(refusal);
  const id = useWatched(credentials)?.id;
  return refused ? html`<${SignIn} refusal=${refused} />` : html`<${SignedIn} key=${id} />`;
}

/** Holds all that was read under one sign-in, so nothing of it is left for the next. */
function SignedIn() {
  const place = useWatched(route);
  const me = useReading((signal) => json("api/me", { signal }), [], { pollMs: PROBE_MS });
  // It outlives a visit to another view, so that a thought with no sessionId goes on from the last.
  const client = useMemo(() => new McpClient(), []);
  const isAdmitted = Boolean(me.value);
  useLayoutEffect(() => (isAdmitted ? connect() : undefined), [isAdmitted]);

  if (me.error?.body?.tenants) return html`<${ChooseTenant} tenants=${me.error.body.tenants} />`;
  const current = VIEWS.has(place.view) ? place.view : "sessions";
  const { View } = VIEWS.get(current);
  return html`
    <${Bar} views=${VIEWS} current=${current} me=${me.value} />
    <main><${Loaded} reading=${me}>${(me) => html`<${View} place=${place} me=${me} client=${client} />`}<//></main>
  `;
}

document.body.replaceChildren();
const returning = returnFromProvider();
if (returning) {
  reread();
  render(html`<${SigningIn} />`, document.body);
  // Anyone can link to an address that looks like a provider's answer, so a failure leaves a sign-in as it is.
  await returning.then(signIn, ({ message }) => {
    if (!credentials.value) refusal.set({ message: `The sign-in failed. ${message}` });
  });
}
render(html`<${App} />`, document.body);
