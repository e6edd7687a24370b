// The rows of the list of sessions.

import { Loaded } from "../parts/messages.js";
import { Picker } from "../parts/picker.js";
import { Ago, counted, titleOf } from "../parts/words.js";
import { html, useRef, useState } from "../preact.js";
import { link } from "../route.js";
import { marked, patternOf } from "../text/marks.js";
import { plain } from "../text/parser.js";
import { relatedRow } from "./related.js";

const HOLD_MS = 2000;

export function SessionList({ found, ...rows }) {
  return html`
    <div class="scroller">
      <${Loaded} reading=${found}>${(value) => html`<${Rows} ...${value} ...${rows} showMore=${found.showMore} />`}<//>
    </div>
  `;
}

function Rows({ items, related = [], hasMore, showMore, query, isFiltered, current, me }) {
  const { sessions, isBehind, hold, release } = useSteady(items);
  const pattern = patternOf(query.q);
  const relatedRows = related.map((each) => relatedRow(each, current));

  function onMore() {
    release();
    showMore();
  }

  return html`
    ${isBehind && html`<button class="changed" onClick=${release}>Show changes</button>`}
    <div onPointerMove=${hold} onPointerDown=${hold} onKeyDown=${hold}>
      <${Picker} label="Sessions" items=${sessions.map((session) => row(session, pattern, current, me))} />
    </div>
    ${!sessions.length && html`<p class="nothing">${nothing(isFiltered, hasMore)}</p>`}
    ${hasMore && html`<button class="more" onClick=${onMore}>Show older</button>`}
    ${related.length > 0 && html`<h2>Related</h2><${Picker} label="Related" items=${relatedRows} />`}
  `;
}

function row(session, pattern, current, me) {
  const { id, status, match, findingCount, author } = session;
  return {
    id,
    href: link("sessions", id, match?.step),
    title: marked(titleOf(session), pattern),
    excerpt: match && match.text !== session.title && marked(plain(match.text), pattern),
    isCurrent: current && [id, session.name].includes(current),
    detail: html`
      <span class="status ${status}">${status}</span>
      <span>${counted(session.stepCount, "step")}</span>
      ${findingCount > 0 && html`<span class="flagged">${counted(findingCount, "finding")}</span>`}
      ${author && author !== me.name && html`<bdi>${author}</bdi>`}
      <${Ago} time=${session.updatedAt} />
    `,
  };
}

function nothing(isFiltered, hasMore) {
  if (!isFiltered) return "No sessions yet.";
  return hasMore ? "None of the latest sessions matches." : "No session matches.";
}

/** Rows keep their order for a moment after each `hold()`, so that a busy list does not move from under the pointer. */
function useSteady(latest) {
  const [isHeld, setHeld] = useState(false);
  const timer = useRef(null);
  const shown = useRef(latest);
  const byId = new Map(latest.map((session) => [session.id, session]));
  const sessions = (shown.current = isHeld ? shown.current.map((each) => byId.get(each.id) ?? each) : latest);
  const isBehind = sessions.length !== latest.length || sessions.some((each, index) => each !== latest[index]);

  function hold() {
    setHeld(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(setHeld, HOLD_MS, false);
  }

  return { sessions, isBehind, hold, release: () => setHeld(false) };
}
