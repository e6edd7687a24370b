// One memory, with its history and what can be done to it.

import { Erase, Opener } from "../parts/dialog.js";
import { Check, Field } from "../parts/inputs.js";
import { Ago, counted } from "../parts/words.js";
import { html } from "../preact.js";
import { refine } from "../route.js";
import { unlessMissing } from "../service/failure.js";
import { json, path } from "../service/http.js";
import { indented } from "../service/json.js";
import { Code } from "../text/code.js";
import { plain } from "../text/parser.js";
import { Prose } from "../text/prose.js";

const SHARE = { type: "number", min: 0, max: 1, step: "any", required: true };

export function Memory({ memory, scope, me, pattern, onChange }) {
  const { activation, context, author, replaced = [], tags } = memory;
  const target = path`api/scopes/${memory.scope ?? scope}/memories/${memory.memory_id}`;
  const actions = { memory, target, me, onChange };
  return html`
    <article class="memory">
      <${Prose} text=${memory.content} pattern=${pattern} />
      ${replaced.length > 0 && html`<${History} replaced=${replaced} />`}
      ${
        Object.keys(context).length > 0 &&
        html`<details><summary>Context</summary><${Code} label="Context" text=${indented(context)} /></details>`
      }
      <footer>
        <p class="facts">
          ${
            activation !== undefined &&
            html`<span class="activation">
            <meter aria-label="Activation" value=${activation} />${activation.toFixed(2)}
          </span>`
          }
          <span class="type ${memory.type}">${memory.type}</span>
          ${tags.map(
            (tag) =>
              html`<button class="tag" title="List the memories with this tag" onClick=${() => refine({ tag })}>
                <bdi>${tag}</bdi>
              </button>`,
          )}
          <span>importance ${memory.importance.toFixed(2)}</span>
          ${author && html`<span>by <bdi>${author}</bdi></span>`}
          ${(me.person || me.admin) && html`<span>${memory.shared ? "shared" : "private"}</span>`}
          <${Ago} time=${memory.timestamp} />
        </p>
        ${
          !me.readOnly &&
          memory.canChange &&
          html`<div class="buttons"><${Edit} ...${actions} /><${Forget} ...${actions} /></div>`
        }
      </footer>
    </article>
  `;
}

function History({ replaced }) {
  const version = ({ memory_id, content, date, author }) => html`
    <li key=${memory_id}>
      <${Prose} text=${content} />
      <p class="facts">${author && html`<span>by <bdi>${author}</bdi></span>`}<${Ago} time=${date} /></p>
    </li>
  `;
  return html`
    <details>
      <summary>History: ${counted(replaced.length, "earlier version")}</summary>
      <ul class="history">${replaced.map(version)}</ul>
    </details>
  `;
}

function Edit({ memory: { content, tags, type, importance, shared, canShare }, target, me, onChange }) {
  const tagLine = tags.join(", ");

  // Only what was changed is sent. A text area turns each line break into a line feed, which is no change.
  async function save(fields) {
    const body = {
      ...(fields.content !== content.replace(/\r\n?/g, "\n") && { content: fields.content }),
      ...(fields.tags !== tagLine && {
        tags: fields.tags
          .split(/[,，،]/)
          .map((tag) => tag.trim())
          .filter(Boolean),
      }),
      ...(fields.type !== type && { type: fields.type }),
      ...(Number(fields.importance) !== importance && { importance: Number(fields.importance) }),
      ...(canShare && "shared" in fields !== shared && { shared: !shared }),
    };
    if (Object.keys(body).length) await json(target, { method: "PATCH", body });
    onChange();
  }

  const hint = "A new text replaces this memory. The old one stays in its history, and is never recalled.";
  const kind = (value) => html`<option value=${value} defaultSelected=${value === type}>${value}</option>`;
  return html`
    <${Opener} quiet icon="edit" label="Edit" title="Edit this memory" confirm="Save" act=${save}>
      <${Field} label="Text" as="textarea" rows="6" name="content" defaultValue=${content} hint=${hint} required />
      <${Field} label="Tags" name="tags" defaultValue=${tagLine} hint="With commas between them." />
      <div class="row">
        <${Field} label="Type" as="select" name="type">${["episodic", "semantic"].map(kind)}<//>
        <${Field} label="Importance" name="importance" ...${SHARE} defaultValue=${importance} />
      </div>
      ${canShare && html`<${Check} name="shared" defaultChecked=${shared}>Let everyone in ${me.tenant} recall it<//>`}
    <//>
  `;
}

function Forget({ memory: { content, replaced }, target, onChange }) {
  async function forget() {
    await unlessMissing(json(target, { method: "DELETE" }));
    onChange();
  }

  const history = replaced?.length > 0 && `and ${counted(replaced.length, "earlier version")}`;
  return html`
    <${Erase} quiet label="Forget" title="Forget this memory?" act=${forget}>
      <p class="subject"><bdi>${plain(content)}</bdi><small>${history}</small></p>
    <//>
  `;
}
