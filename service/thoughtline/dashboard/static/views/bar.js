// The top of the page: where to go, and whether the page is live.

import { Icon } from "../parts/icon.js";
import { html } from "../preact.js";
import { link } from "../route.js";
import { credentials, signOut } from "../service/credentials.js";
import { connection } from "../service/feed.js";
import { useWatched } from "../watched.js";

const THEME = "thoughtline.theme";
const STATES = { connecting: "Connecting", live: "Live", lost: "Reconnecting", refused: "Not connected" };
const LOST = "The connection is lost. The page keeps trying, and will catch up by itself.";

const root = document.documentElement;
root.dataset.theme = localStorage.getItem(THEME) ?? "";

/** Going back to what the system prefers also goes back to following it. */
function switchTheme() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark;
  root.dataset.theme = isDark !== prefersDark ? "" : isDark ? "light" : "dark";
  localStorage.setItem(THEME, root.dataset.theme);
}

export function Bar({ views, current }) {
  const { state, message } = useWatched(connection);
  const trouble = state === "lost" ? LOST : message;
  return html`
    <header>
      <div class="bar">
        <a class="brand" href=${link("sessions")}>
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
        ${credentials.value &&
        html`<button class="quiet" aria-label="Sign out" title="Sign out" onClick=${() => signOut()}>
          <${Icon} name="leave" />
        </button>`}
      </div>
      ${trouble && html`<p class="banner" role="alert">${trouble}</p>`}
    </header>
  `;
}
