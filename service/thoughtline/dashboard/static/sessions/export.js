import { Icon } from "../parts/icon.js";
import { html } from "../preact.js";
import { path, request } from "../service/http.js";

const FORMATS = { markdown: "Markdown", mermaid: "Mermaid", json: "JSON" };

export function ExportMenu({ onExport }) {
  const item = ([format, name]) => html`
    <button class="quiet" popovertarget="formats" onClick=${() => onExport(format)}>${name}</button>
  `;
  return html`
    <button class="opens-menu" popovertarget="formats">
      <${Icon} name="download" /><span class="label">Export</span>
    </button>
    <div id="formats" class="menu" popover="auto">${Object.entries(FORMATS).map(item)}</div>
  `;
}

/** A plain link could not carry the credentials. */
export async function download(sessionId, format) {
  const response = await request(path`api/sessions/${sessionId}/export`, { query: { format } });
  const [, name] = /filename="(.*)"/.exec(response.headers.get("content-disposition"));
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
