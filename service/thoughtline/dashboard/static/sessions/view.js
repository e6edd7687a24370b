import { Split } from "../parts/split.js";
import { html, useEffect, useState } from "../preact.js";
import { onChange } from "../service/feed.js";
import { pages } from "../service/http.js";
import { useReading } from "../service/reading.js";
import { SessionList } from "./list.js";
import { Session } from "./session.js";
import { Welcome } from "./welcome.js";

const PAGE = 50;

export function Sessions({ place }) {
  const [filter, setFilter] = useState({ q: "", status: "", wanted: PAGE });
  const { wanted, ...query } = filter;
  const isFiltered = Boolean(query.q || query.status);
  const found = useReading(
    async (signal) => ({ ...(await pages("api/sessions", "sessions", wanted, { query, signal })), isFiltered }),
    [filter],
  );
  useEffect(() => onChange(found.refresh), []);

  const isEmpty = found.value?.items.length === 0 && !found.value.isFiltered;
  const list = html`
    <${SessionList}
      found=${found}
      current=${place.item}
      status=${filter.status}
      onFilter=${(change) => setFilter((before) => ({ ...before, ...change, wanted: PAGE }))}
      onMore=${() => setFilter({ ...filter, wanted: wanted + PAGE })}
    />
  `;
  return html`
    <${Split} label="Sessions" list=${list} isOpen=${place.item || isEmpty}>
      ${place.item
        ? html`<${Session} key=${place.item} place=${place} />`
        : found.value && html`<${Welcome} isEmpty=${isEmpty} />`}
    <//>
  `;
}
