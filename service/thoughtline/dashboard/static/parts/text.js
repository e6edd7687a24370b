// Text to read, and text to copy.

import { html, useState } from "../preact.js";
import { Icon } from "./icon.js";

// So many characters, on so many lines at most. The `u` flag keeps a character from being cut in two.
const START = /^[^]{0,900}/u;
const LINES = 14;

/** A user's text. It may have 256 KiB, so a long one shows its start until it is asked for. */
export function Prose({ text }) {
  const [isOpen, setOpen] = useState(false);
  const start = START.exec(text)[0].split("\n", LINES).join("\n");
  const isLong = start.length < text.trimEnd().length;
  return html`
    <p class="prose" dir="auto">${isLong && !isOpen ? `${start}…` : text}</p>
    ${isLong &&
    html`<button class="link" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
      ${isOpen ? "Show less" : "Show all"}
    </button>`}
  `;
}

export function Snippet({ label, children: text }) {
  const [isCopied, setCopied] = useState(false);

  async function copy() {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }

  return html`
    <figure class="snippet">
      <figcaption>
        ${label}
        ${navigator.clipboard &&
        html`<button class="quiet" aria-label="Copy: ${label}" onClick=${copy}>
          <${Icon} name=${isCopied ? "check" : "copy"} />
        </button>`}
      </figcaption>
      <pre>${text}</pre>
    </figure>
  `;
}
