// The controls of forms and filters.

import { html, useId } from "../preact.js";
import { Icon } from "./icon.js";

/** A labelled input, or the control that `as` names. `suggestions` are offered as the user types. */
export function Field({ label, hint, as = "input", suggestions, ...control }) {
  const id = useId();
  const options = suggestions?.map((each) => html`<option value=${each} />`);
  const links = { id, "aria-describedby": hint && `${id}-hint`, list: suggestions && `${id}-list` };
  return html`
    <div class="field">
      <label for=${id}>${label}</label>
      <${as} dir="auto" autocomplete="off" ...${links} ...${control} />
      ${options && html`<datalist id=${links.list}>${options}</datalist>`}
      ${hint && html`<small id=${links["aria-describedby"]}>${hint}</small>`}
    </div>
  `;
}

export function Check({ children, ...control }) {
  return html`<label class="check"><input type="checkbox" ...${control} />${children}</label>`;
}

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

/** `shortcut` is the key to show. */
export function SearchBox({ label, inputRef, shortcut, ...control }) {
  return html`
    <div class="search">
      <${Icon} name="search" />
      <input ref=${inputRef} type="search" dir="auto" aria-label=${label} placeholder=${label} ...${control} />
      ${shortcut && html`<kbd aria-hidden="true">${shortcut}</kbd>`}
    </div>
  `;
}

/** A filter that is in force. A click takes it off. */
export function Chip({ onRemove, children }) {
  return html`
    <button type="button" class="chip" title="Remove this filter" onClick=${onRemove}>
      <bdi>${children}</bdi><${Icon} name="close" />
    </button>
  `;
}
