import { html, render, useEffect, useMemo } from "./preact.js";
import { route } from "./route.js";
import { refusal } from "./service/credentials.js";
import { connect } from "./service/feed.js";
import { McpClient } from "./service/mcp.js";
import { returnFromProvider } from "./service/openid.js";
import { Sessions } from "./sessions/view.js";
import { Bar } from "./views/bar.js";
import { Memories } from "./views/memories.js";
import { SignIn } from "./views/sign-in.js";
import { TryIt } from "./views/try.js";
import { useWatched } from "./watched.js";

const VIEWS = new Map([
  ["sessions", { name: "Sessions", View: Sessions }],
  ["memories", { name: "Memories", View: Memories }],
  ["try", { name: "Try it", View: TryIt }],
]);

function App() {
  const refused = useWatched(refusal);
  return refused ? html`<${SignIn} refusal=${refused} />` : html`<${SignedIn} />`;
}

/** Holds all that was read for a tenant, so signing out leaves nothing of it. */
function SignedIn() {
  const place = useWatched(route);
  // It outlives a visit to another view, so that a thought with no sessionId goes on from the last.
  const client = useMemo(() => new McpClient(), []);
  useEffect(() => {
    const feed = new AbortController();
    connect(feed.signal);
    return () => feed.abort();
  }, []);

  const current = VIEWS.has(place.view) ? place.view : "sessions";
  return html`
    <${Bar} views=${VIEWS} current=${current} />
    <main><${VIEWS.get(current).View} place=${place} client=${client} /></main>
  `;
}

await returnFromProvider();
document.body.replaceChildren();
render(html`<${App} />`, document.body);
