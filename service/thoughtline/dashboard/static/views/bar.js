// The top of the page: where to go, who is signed in, and whether all that is on the screen is current.

import { Icon } from "../parts/icon.js";
import { html } from "../preact.js";
import { link } from "../route.js";
import { credentials, signOut } from "../service/credentials.js";
import { connection } from "../service/feed.js";
import { stale } from "../service/reading.js";
import { useWatched } from "../watched.js";

const THEME = "thoughtline.theme";
const STATES = { connecting: "Connecting", live: "Live", lost: "Reconnecting", stale: "Catching up" };
const TRYING = "What is shown may be out of date. The page keeps trying, and will catch up by itself.";

const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** Choosing the system's own theme clears the choice, so that the page follows the system again. */
function switchTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark;
  root.dataset.theme = isDark !== prefersDark ? "" : isDark ? "light" : "dark";
  localStorage.setItem(THEME, root.dataset.theme);
}

/** The page counts as live only while the feed is open and nothing on the screen is out of date. */
function useLiveness() {
  const { state, message = "" } = useWatched(connection);
  const errors = [...useWatched(stale).values()];
  const trouble = state === "lost" ? `The connection is lost. ${message}` : errors.find(Boolean)?.message;
  return { state: state === "live" && errors.length ? "stale" : state, trouble };
}

export function Bar({ views, current, me }) {
  const { state, trouble } = useLiveness();
  const isSignedIn = Boolean(useWatched(credentials));
  return html`
    <header>
      <div class="bar">
        <a class="brand" href="#/">
          <img src="dashboard/icon.svg" alt="" width="24" height="24" /><span class="label">Thoughtline</span>
        </a>
        <nav aria-label="Views">
          ${[...views].map(
            ([view, { name }]) =>
              html`<a href=${link(view)} aria-current=${view === current ? "page" : null}>${name}</a>`,
          )}
        </nav>
        <span class="connection status ${state}" role="status"><span class="label">${STATES[state]}</span></span>
        <button class="quiet" aria-label="Switch between light and dark" title="Light or dark" onClick=${switchTheme}>
          <${Icon} name="theme" />
        </button>
        ${isSignedIn && me && html`<${Who} ...${me} />`}
        ${
          isSignedIn &&
          html`<button class="quiet" aria-label="Sign out" title="Sign out" onClick=${() => signOut()}>
          <${Icon} name="leave" />
        </button>`
        }
      </div>
      ${trouble && html`<p class="banner" role="alert">${trouble} ${TRYING}</p>`}
    </header>
  `;
}

function Who({ tenant, person, name, readOnly, admin }) {
  const words = [...new Set([name ?? person, tenant, admin && "admin", readOnly && "read-only"])].filter(Boolean);
  return html`
    <p class="who" title="Signed in: ${words.join(", ")}">${words.map((each) => html`<bdi>${each}</bdi>`)}</p>
  `;
}
