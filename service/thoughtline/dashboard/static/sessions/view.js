// The list of sessions, beside the one that is open.

import { Split } from "../parts/split.js";
import { html } from "../preact.js";
import { pages } from "../service/http.js";
import { useList } from "../service/reading.js";
import { Filters, queryOf } from "./filters.js";
import { SessionList } from "./list.js";
import { Session } from "./session.js";
import { Welcome } from "./welcome.js";

const TYPING_MS = 200;

export function Sessions({ place, me }) {
  const query = queryOf(place.filters);
  const asked = JSON.stringify(query);
  const isFiltered = Object.values(query).flat().some(Boolean);
  const read = (wanted, signal) => pages("api/sessions", "sessions", wanted, { query, signal });
  const found = useList(read, [asked], { follows: () => true, delayMs: query.q && TYPING_MS });

  const isEmpty = found.value?.items.length === 0 && !isFiltered;
  const list = html`
    <${Filters} query=${query} sessions=${found.value?.items ?? []} />
    <${SessionList} key=${asked} ...${{ found, query, isFiltered, me }} current=${place.item} />
  `;
  return html`
    <${Split} label="Sessions" list=${list} isOpen=${place.item || isEmpty}>
      ${
        place.item
          ? html`<${Session} key=${place.item} place=${place} me=${me} />`
          : (found.value || isFiltered) && html`<${Welcome} isEmpty=${isEmpty} />`
      }
    <//>
  `;
}
