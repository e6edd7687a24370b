// The list of projects, beside the memories of the one that is open.

import { Blank, Loaded, useTitle } from "../parts/messages.js";
import { Picker } from "../parts/picker.js";
import { Split } from "../parts/split.js";
import { Ago, counted } from "../parts/words.js";
import { html } from "../preact.js";
import { link } from "../route.js";
import { pages } from "../service/http.js";
import { useList } from "../service/reading.js";
import { POLL_MS, Scope } from "./scope.js";

export function Memories({ place, me }) {
  const name = place.item;
  useTitle(name ? `Memories of ${name}` : "Memories");
  const found = useList((wanted, signal) => pages("api/scopes", "scopes", wanted, { signal }), [], { pollMs: POLL_MS });
  const scopes = found.value?.items.filter((scope) => scope.episodicCount + scope.semanticCount > 0) ?? [];
  const items = scopes.map((scope) => ({
    id: scope.name,
    href: link("memories", scope.name),
    title: scope.name,
    isCurrent: scope.name === name,
    detail: html`
      <span>${counted(scope.episodicCount + scope.semanticCount, "memory", "memories")}</span>
      <${Ago} time=${scope.updatedAt} />
    `,
  }));
  const isEmpty = found.value && !found.value.hasMore && !scopes.length;
  const rows = ({ hasMore }) => html`
    <${Picker} label="Projects" items=${items} />
    ${isEmpty && html`<p class="nothing">No project has memories yet.</p>`}
    ${hasMore && html`<button class="more" onClick=${found.showMore}>Show older</button>`}
  `;
  const list = html`<h2>Projects</h2><div class="scroller"><${Loaded} reading=${found}>${rows}<//></div>`;
  const sizes = scopes.find((scope) => scope.name === name);

  return html`
    <${Split} label="Projects" list=${list} isOpen=${name || isEmpty}>
      ${
        name
          ? html`<${Scope} key=${name} place=${place} me=${me} sizes=${sizes} onChange=${found.refresh} />`
          : found.value &&
            html`
            <${Blank} title=${isEmpty ? "No memories yet" : "Pick a project"}>
              <p>An agent keeps what it learns in its project's scope, and recalls it in later chats.</p>
              ${!me.readOnly && html`<a class="button" href=${link("try", "remember")}>Try remember</a>`}
            <//>
          `
      }
    <//>
  `;
}
