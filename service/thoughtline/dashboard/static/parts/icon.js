import { html } from "../preact.js";

// Strokes on a grid of 16 by 16.
const PATHS = {
  alert: "M8 2 14.5 13.5h-13zM8 6.5v3M8 11.5v.01",
  back: "M10 3 5 8l5 5",
  branch: "M4.5 2v12M4.5 4c0 4.5 7 2 7 7v3",
  check: "m3 8.5 3.5 3.5L13 4.5",
  close: "m4 4 8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM3.5 10.5h-1v-8h8v1",
  down: "M8 3v10M4 9l4 4 4-4",
  download: "M8 2v8M4.5 6.5 8 10l3.5-3.5M2.5 11v2.5h11V11",
  edit: "M2.5 13.5 3 10.5 11 2.5 13.5 5 5.5 13zM9.5 4 12 6.5",
  filter: "M2 4h12M4.5 8h7M6.5 12h3",
  leave: "M6.5 2.5h-4v11h4M6.5 8H14M11 5l3 3-3 3",
  revise: "M2.5 2.5V6H6M2.8 6A5.5 5.5 0 1 1 2.7 9.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5 14 14",
  source: "M5 4.5 1.5 8 5 11.5M11 4.5 14.5 8 11 11.5M9 3 7 13",
  theme: "M8 2a6 6 0 1 0 6 6.5A4.7 4.7 0 0 1 8 2",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  up: "M8 13V3M4 7l4-4 4 4",
};

export function Icon({ name }) {
  return html`<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
}
