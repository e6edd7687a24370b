// What a view shows in place of its content.

import { html, useEffect } from "../preact.js";
import { Icon } from "./icon.js";

/**
 * The one way to show a reading: that it is loading, that it has failed, or `children(value)`.
 * A value that could not be read again stays, and the bar says that it is stale.
 */
export function Loaded({ reading: { value, error }, children }) {
  if (value !== undefined) return children(value);
  return error ? html`<${Problem} error=${error} />` : html`<p class="nothing loading">Loading…</p>`;
}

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
    return () => (document.title = "Thoughtline");
  }, [title]);
}
