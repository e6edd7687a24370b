// What can be done with an open session.

import { Erase, Opener } from "../parts/dialog.js";
import { Check, Field } from "../parts/inputs.js";
import { counted, titleOf } from "../parts/words.js";
import { html } from "../preact.js";
import { go } from "../route.js";
import { unlessMissing } from "../service/failure.js";
import { json, path, request } from "../service/http.js";
import { labelTexts, parseLabels } from "./labels.js";

const FORMATS = {
  markdown: ["Markdown", "Every step in full, to read."],
  json: ["JSON", "Every step exactly as it is stored."],
  mermaid: ["Mermaid", "A partial chart: the start of each step, for the first few hundred steps."],
};

export function Edit({ summary: { sessionId, title, labels, shared, canShare }, me, onChange }) {
  const lines = labelTexts(labels).join("\n");

  // Only what was changed is sent, so that a title that was left alone stays the default one.
  async function save(fields) {
    const body = {
      ...(fields.title !== title && { title: fields.title.trim() }),
      ...(fields.labels !== lines && { labels: parseLabels(fields.labels) }),
      ...(canShare && "shared" in fields !== shared && { shared: !shared }),
    };
    await json(path`api/sessions/${sessionId}`, { method: "PATCH", body });
    onChange();
  }

  return html`
    <${Opener} icon="edit" label="Edit" title="Edit this session" confirm="Save" act=${save}>
      <${Field} label="Title" name="title" defaultValue=${title} hint="With none, the first thought gives the title." />
      <${Field} label="Labels" as="textarea" name="labels" defaultValue=${lines} hint="One key:value a line." />
      ${canShare && html`<${Check} name="shared" defaultChecked=${shared}>Let everyone in ${me.tenant} read it<//>`}
    <//>
  `;
}

export function Export({ summary: { sessionId } }) {
  // A plain link could not carry the credentials.
  async function download({ format }, signal) {
    const response = await request(path`api/sessions/${sessionId}/export`, { query: { format }, signal });
    const [, name] = /filename\*=UTF-8''(.*)/.exec(response.headers.get("content-disposition"));
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: decodeURIComponent(name) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  return html`
    <${Opener} icon="download" label="Export" title="Export this session" onlyReads act=${download}>
      ${Object.entries(FORMATS).map(
        ([format, [name, about]]) =>
          html`<button class="option" name="format" value=${format}>${name} <small>${about}</small></button>`,
      )}
    <//>
  `;
}

export function Delete({ summary }) {
  async function erase() {
    await unlessMissing(json(path`api/sessions/${summary.sessionId}`, { method: "DELETE" }));
    go("sessions");
  }

  return html`
    <${Erase} label="Delete" title="Delete this session?" act=${erase}>
      <p class="subject"><bdi>${titleOf(summary)}</bdi><small>${counted(summary.totalSteps, "step")}</small></p>
    <//>
  `;
}
