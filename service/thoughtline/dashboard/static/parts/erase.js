import { html, useLayoutEffect, useRef, useState } from "../preact.js";
import { useAction } from "../service/reading.js";
import { Icon } from "./icon.js";
import { Problem } from "./messages.js";

/** A button for what cannot be undone. It asks `question` first. */
export function Erase({ label, quiet, ...asking }) {
  const [isAsking, setAsking] = useState(false);
  return html`
    <button class=${quiet && "quiet"} onClick=${() => setAsking(true)}>
      <${Icon} name="trash" /><span class="label">${label}</span>
    </button>
    ${isAsking && html`<${Question} ...${asking} label=${label} onClose=${() => setAsking(false)} />`}
  `;
}

function Question({ label, question, erase, onClose }) {
  const dialog = useRef(null);
  const action = useAction(async () => {
    await erase();
    dialog.current?.close();
  });
  useLayoutEffect(() => dialog.current.showModal(), []);

  return html`
    <dialog ref=${dialog} aria-label=${question} onClose=${onClose}>
      <h2>${question}</h2>
      <p>This cannot be undone.</p>
      <${Problem} error=${action.error} />
      <div class="buttons">
        <button onClick=${() => dialog.current.close()}>Cancel</button>
        <button class="danger" disabled=${action.isBusy} onClick=${action.run}>${label}</button>
      </div>
    </dialog>
  `;
}
