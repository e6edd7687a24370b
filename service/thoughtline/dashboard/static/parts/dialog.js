// Every act on the service, apart from a tool call, goes through a dialog. Its error closes with it.

import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { useAction } from "../service/reading.js";
import { Icon } from "./icon.js";
import { Problem } from "./messages.js";

/** A button that opens a `Dialog`, which gets the other properties. */
export function Opener({ icon, label, quiet, ...dialog }) {
  const [isOpen, setOpen] = useState(false);
  return html`
    <button class=${quiet && "quiet"} title=${label} onClick=${() => setOpen(true)}>
      <${Icon} name=${icon} /><span class="label">${label}</span>
    </button>
    ${isOpen && html`<${Dialog} ...${dialog} onClose=${() => setOpen(false)} />`}
  `;
}

/** A button for what cannot be undone. Its children name what will go. */
export function Erase({ label, children, ...opener }) {
  return html`
    <${Opener} icon="trash" label=${label} confirm=${label} tone="danger" ...${opener}>
      ${children}
      <p class="note">This cannot be undone.</p>
    <//>
  `;
}

/**
 * A form that calls `act(fields, signal)`, and closes when that succeeds. A write that has been sent cannot be called
 * back, so the dialog stays until it is answered. If the act `onlyReads`, closing cancels it.
 */
function Dialog({ title, confirm, tone = "primary", onlyReads, act, onClose, children }) {
  const dialog = useRef(null);
  const action = useAction(async (signal, fields) => {
    await act(fields, signal);
    dialog.current?.close();
  });
  const isHeld = action.isBusy && !onlyReads;
  useLayoutEffect(() => {
    dialog.current.showModal();
    return () => onlyReads && action.cancel();
  }, []);

  function onSubmit(event) {
    event.preventDefault();
    action.run(Object.fromEntries(new FormData(event.target, event.submitter)));
  }

  return html`
    <dialog
      ref=${dialog}
      aria-label=${title}
      closedby=${isHeld ? "none" : "closerequest"}
      onCancel=${(event) => isHeld && event.preventDefault()}
      onClose=${onClose}
    >
      <form onSubmit=${onSubmit}>
        <h2>${title}</h2>
        ${children}
        <${Problem} error=${action.error} />
        <div class="buttons">
          <span class="note" role="status">${action.isBusy && "Waiting for the service…"}</span>
          <button type="button" disabled=${isHeld} onClick=${() => dialog.current.close()}>Cancel</button>
          ${confirm && html`<button class=${tone} aria-disabled=${action.isBusy}>${confirm}</button>`}
        </div>
      </form>
    </dialog>
  `;
}
