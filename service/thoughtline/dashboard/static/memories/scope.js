// One project's memories: the newest first, or the best first for a cue.

import { Erase } from "../parts/dialog.js";
import { Chip, SearchBox } from "../parts/inputs.js";
import { Loaded } from "../parts/messages.js";
import { Heading } from "../parts/split.js";
import { counted } from "../parts/words.js";
import { html, useMemo } from "../preact.js";
import { go, refine } from "../route.js";
import { unlessMissing } from "../service/failure.js";
import { json, pages, path } from "../service/http.js";
import { useList } from "../service/reading.js";
import { patternOf } from "../text/marks.js";
import { SourceSwitch } from "../text/prose.js";
import { Memory } from "./memory.js";

/** The feed says nothing of memories, so they are read again this often. */
export const POLL_MS = 2000;

const TYPING_MS = 300;
const CHANGED = "A memory has just arrived, so nothing was erased. Look at it, and then try again.";

export function Scope({ place: { item: name, filters }, me, sizes, onChange }) {
  const [typed, tag] = [filters.get("cue") ?? "", filters.get("tag")];
  const cue = typed.trim();
  const pattern = useMemo(() => patternOf(cue), [cue]);
  const target = path`api/scopes/${name}/memories`;
  const read = async (wanted, signal) =>
    (await unlessMissing(pages(target, "memories", wanted, { query: { cue, tag }, signal }))) ?? { items: [] };
  const found = useList(read, [cue, tag], { pollMs: POLL_MS, delayMs: cue && TYPING_MS });

  function refresh() {
    found.refresh();
    onChange();
  }

  const card = (memory) => html`
    <${Memory} key=${memory.memory_id} ...${{ memory, me, pattern }} scope=${name} onChange=${refresh} />
  `;
  const cards = (value) => html`
    <p class="note" role="status">${caption(value, cue, tag)}</p>
    ${value.items.map(card)}
    ${value.hasMore && html`<button class="more" onClick=${found.showMore}>Show more</button>`}
  `;
  const facts = sizes && html`<span>${sizes.episodicCount} episodic</span><span>${sizes.semanticCount} semantic</span>`;
  const mayChangeAny = found.value?.items.some(({ canChange }) => canChange) || (found.value?.hasMore && !me.readOnly);
  const isErasable = mayChangeAny && !cue && !tag;
  return html`
    <${Heading} view="memories" title=${name} facts=${facts}>
      ${isErasable && html`<${EraseScope} ...${{ name, sizes, me, refresh }} newest=${found.value.items[0]} />`}
    <//>
    <div class="scroller">
      <div class="column">
        <div class="row">
          <${SearchBox}
            label="Cue"
            placeholder="Recall, as an agent would"
            value=${typed}
            onInput=${({ target }) => refine({ cue: target.value })}
            onKeyDown=${({ key }) => key === "Enter" && found.refresh()}
          />
          <${SourceSwitch} />
        </div>
        ${tag && html`<div class="chips"><${Chip} onRemove=${() => refine({ tag: null })}>${tag}<//></div>`}
        <${Loaded} reading=${found}>${cards}<//>
      </div>
    </div>
  `;
}

function caption({ items, totalFound, rankedBy }, cue, tag) {
  if (!items.length) return cue || tag ? "Nothing comes to mind." : "This project holds no memories.";
  return cue ? `${counted(totalFound, "match", "matches")} by ${rankedBy}, best first` : "Newest first";
}

/** It erases nothing if the `newest` memory on the screen is no longer the newest. */
function EraseScope({ name, sizes, newest, me, refresh }) {
  async function erase() {
    const now = await unlessMissing(json(path`api/scopes/${name}/memories`, { query: { limit: 1 } }));
    if (now?.memories.length && now.memories[0].memory_id !== newest.memory_id) {
      refresh();
      throw new Error(CHANGED);
    }
    await unlessMissing(json(path`api/scopes/${name}`, { method: "DELETE" }));
    refresh();
    go("memories");
  }

  const size = sizes && counted(sizes.episodicCount + sizes.semanticCount, "memory", "memories");
  return html`
    <${Erase} label="Erase" title="Erase this project's memories?" act=${erase}>
      <p class="subject"><bdi>${name}</bdi><small>${size}</small></p>
      <p class="note">Its sessions stay${me.person && !me.admin && ", and so do the memories that others own"}.</p>
    <//>
  `;
}
