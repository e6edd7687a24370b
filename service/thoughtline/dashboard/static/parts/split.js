import { html } from "../preact.js";
import { link } from "../route.js";
import { Icon } from "./icon.js";

/** A list beside what is picked from it. A narrow screen has room for one, and shows the list unless `isOpen`. */
export function Split({ label, list, isOpen, children }) {
  return html`
    <div class="split ${isOpen ? "open" : ""}">
      <nav class="sidebar" aria-label=${label}><h1 class="label">${label}</h1>${list}</nav>
      <div class="content">${children}</div>
    </div>
  `;
}

/** The top of what is picked. `view` is where a narrow screen goes back to. */
export function Heading({ view, title, facts, children }) {
  return html`
    <header class="heading">
      <a class="button quiet back" href=${link(view)} aria-label="Back to the list"><${Icon} name="back" /></a>
      <div class="names">
        <h1 dir="auto">${title}</h1>
        <p class="facts">${facts}</p>
      </div>
      <div class="buttons">${children}</div>
    </header>
  `;
}
