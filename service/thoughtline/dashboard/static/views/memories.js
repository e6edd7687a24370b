import { Erase } from "../parts/erase.js";
import { Icon } from "../parts/icon.js";
import { Blank, Problem, useTitle } from "../parts/messages.js";
import { Picker } from "../parts/picker.js";
import { Heading, Split } from "../parts/split.js";
import { Prose } from "../parts/text.js";
import { Ago, counted } from "../parts/words.js";
import { html, useState } from "../preact.js";
import { go, link } from "../route.js";
import { json, pages, path, request } from "../service/http.js";
import { useReading } from "../service/reading.js";

const PAGE = 50;

export function Memories({ place: { item: name } }) {
  useTitle("Memories");
  const [wanted, setWanted] = useState(PAGE);
  const read = (signal) => pages("api/scopes", "scopes", wanted, { signal });
  const { value, error, refresh } = useReading(read, [wanted, name]);
  const scopes = value?.items ?? [];
  const items = scopes.map((scope) => ({
    href: link("memories", scope.name),
    title: scope.name,
    isCurrent: scope.name === name,
    detail: html`
      <span>${counted(scope.episodicCount + scope.semanticCount, "memory", "memories")}</span>
      <${Ago} time=${scope.updatedAt} />
    `,
  }));
  const sizes = scopes.find((scope) => scope.name === name);
  const isEmpty = value && !scopes.length;
  const list = html`
    <h2>Scopes</h2>
    <div class="scroller">
      <${Problem} error=${error} />
      <${Picker} label="Scopes" items=${items} />
      ${isEmpty && html`<p class="nothing">No scopes yet.</p>`}
      ${value?.hasMore && html`<button class="more" onClick=${() => setWanted(wanted + PAGE)}>Show older</button>`}
    </div>
  `;

  return html`
    <${Split} label="Scopes" list=${list} isOpen=${name || isEmpty}>
      ${name
        ? html`<${Scope} key=${name} name=${name} sizes=${sizes} onChange=${refresh} />`
        : value &&
          html`
            <${Blank} title=${isEmpty ? "No memories yet" : "Pick a scope"}>
              <p>An agent keeps what it learns in a scope, and recalls it in later chats. No scope sees another.</p>
              <a class="button" href=${link("try", "remember")}>Try remember</a>
            <//>
          `}
    <//>
  `;
}

function Scope({ name, sizes, onChange }) {
  const [{ cue, wanted }, setAsked] = useState({ cue: "", wanted: PAGE });
  const read = (signal) => (cue ? recall(name, cue, signal) : browse(name, wanted, signal));
  const { value, error, refresh } = useReading(read, [cue, wanted]);

  async function forget({ memory_id }) {
    await request(path`api/scopes/${name}/memories/${memory_id}`, { method: "DELETE" });
    refresh();
    onChange();
  }

  async function erase() {
    await request(path`api/scopes/${name}`, { method: "DELETE" });
    go("memories");
  }

  function onSubmit(event) {
    event.preventDefault();
    setAsked({ cue: event.target.elements.cue.value.trim(), wanted: PAGE });
  }

  const facts = sizes && html`<span>${sizes.episodicCount} episodic</span><span>${sizes.semanticCount} semantic</span>`;
  return html`
    <${Heading} view="memories" title=${name} facts=${facts}>
      <${Erase} label="Erase" question="Erase this scope and all its memories?" erase=${erase} />
    <//>
    <div class="scroller">
      <div class="column">
        <form class="recall" onSubmit=${onSubmit}>
          <div class="search">
            <${Icon} name="search" />
            <input
              name="cue"
              type="search"
              aria-label="Cue"
              placeholder="Ask as an agent would"
              onInput=${({ target }) => target.value || target.form.requestSubmit()}
            />
          </div>
          <button class="primary">Recall</button>
        </form>
        <${Problem} error=${error} />
        <p class="caption" role="status">${value?.caption}</p>
        ${value?.items.map((memory) => html`<${Memory} key=${memory.memory_id} memory=${memory} forget=${forget} />`)}
        ${value?.hasMore &&
        html`<button class="more" onClick=${() => setAsked({ cue, wanted: wanted + PAGE })}>Show older</button>`}
      </div>
    </div>
  `;
}

async function browse(scope, wanted, signal) {
  try {
    const found = await pages(path`api/scopes/${scope}/memories`, "memories", wanted, { signal });
    return { ...found, caption: "Newest first" };
  } catch (error) {
    if (error.status !== 404) throw error;
    return { items: [], caption: "This scope holds no memories." };
  }
}

async function recall(scope, cue, signal) {
  const { content } = await json("api/tools/recall", { method: "POST", query: { scope }, body: { cue }, signal });
  const found = `${counted(content.total_found, "match", "matches")} by ${content.ranked_by}, best first`;
  return { items: content.memories, caption: content.total_found ? found : "Nothing comes to mind." };
}

function Memory({ memory, forget }) {
  const { activation, context } = memory;
  return html`
    <article class="memory">
      <${Prose} text=${memory.content} />
      ${Object.keys(context).length > 0 &&
      html`<details><summary>Context</summary><${Prose} text=${JSON.stringify(context, null, 2)} /></details>`}
      <footer>
        <p class="facts">
          ${activation !== undefined &&
          html`<span class="activation">
            <meter aria-label="Activation" value=${activation} />${activation.toFixed(2)}
          </span>`}
          <span class="type ${memory.type}">${memory.type}</span>
          ${memory.emotional_tags.map((tag) => html`<bdi class="tag">${tag}</bdi>`)}
          <span>importance ${memory.importance.toFixed(2)}</span>
          <${Ago} time=${memory.timestamp} />
        </p>
        <${Erase} quiet label="Forget" question="Forget this memory?" erase=${() => forget(memory)} />
      </footer>
    </article>
  `;
}
