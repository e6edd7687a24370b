import { html } from "../preact.js";

const MOVES = { ArrowDown: 1, ArrowUp: -1 };

/**
 * A sidebar's links, each as `{id, href, title, excerpt, detail, isCurrent}`. It is one stop for the Tab key, however
 * long it is, and the arrow keys move within it.
 */
export function Picker({ label, items }) {
  const stop = items.find((item) => item.isCurrent) ?? items[0];
  return html`
    <ul class="picker" aria-label=${label} onKeyDown=${move}>
      ${items.map(
        (item) => html`
          <li key=${item.id}>
            <a href=${item.href} aria-current=${item.isCurrent ? "page" : null} tabindex=${item === stop ? 0 : -1}>
              <span class="title" dir="auto">${item.title}</span>
              ${item.excerpt && html`<span class="excerpt" dir="auto">${item.excerpt}</span>`}
              <span class="facts">${item.detail}</span>
            </a>
          </li>
        `,
      )}
    </ul>
  `;
}

function move(event) {
  if (!(event.key in MOVES)) return;
  event.preventDefault();
  const links = [...event.currentTarget.querySelectorAll("a")];
  links[links.indexOf(event.target) + MOVES[event.key]]?.focus();
}
