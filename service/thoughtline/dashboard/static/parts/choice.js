import { html } from "../preact.js";

/** One of a few `options`, which map each value to its words. */
export function Choice({ label, options, value, onChange }) {
  return html`
    <div class="choice" role="group" aria-label=${label}>
      ${Object.entries(options).map(
        ([each, words]) =>
          html`<button aria-pressed=${each === value} onClick=${() => onChange(each)}>${words}</button>`,
      )}
    </div>
  `;
}
