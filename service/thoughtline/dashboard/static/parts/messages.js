import { html, useEffect } from "../preact.js";
import { Icon } from "./icon.js";

export function Problem({ error }) {
  if (!error?.message) return null;
  return html`<p class="problem" role="alert"><${Icon} name="alert" /><span>${error.message}</span></p>`;
}

/** Fills a view that has nothing to show. */
export function Blank({ title, children }) {
  return html`<div class="blank"><h1>${title}</h1>${children}</div>`;
}

export function useTitle(title) {
  useEffect(() => {
    document.title = title ? `${title} · Thoughtline` : "Thoughtline";
  }, [title]);
}
