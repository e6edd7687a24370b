import { Choice } from "../parts/choice.js";
import { Icon } from "../parts/icon.js";
import { Problem } from "../parts/messages.js";
import { Picker } from "../parts/picker.js";
import { Ago, counted, titleOf } from "../parts/words.js";
import { html, useEffect, useRef, useState } from "../preact.js";
import { link } from "../route.js";

const STATUSES = { "": "All", active: "Active", completed: "Completed" };
const TYPING_MS = 200;
const HOLD_MS = 2000;

export function SessionList({ found: { value, error }, current, status, onFilter, onMore }) {
  const [sessions, hold, release] = useSteady(value?.items ?? []);
  const items = sessions.map((session) => ({
    href: link("sessions", session.id),
    title: titleOf(session),
    isCurrent: session.id === current,
    detail: html`
      <span class="status ${session.status}">${session.status}</span>
      <span>${counted(session.stepCount, "step")}</span>
      <${Ago} time=${session.updatedAt} />
    `,
  }));
  const asking = (ask) => (change) => {
    release();
    ask(change);
  };
  const filter = asking(onFilter);

  return html`
    <div class="filters">
      <${Search} onSearch=${(q) => filter({ q })} />
      <${Choice} label="Status" options=${STATUSES} value=${status} onChange=${(status) => filter({ status })} />
    </div>
    <div class="scroller">
      <${Problem} error=${error?.status && error} />
      <div onPointerMove=${hold} onPointerDown=${hold} onKeyDown=${hold}>
        <${Picker} label="Sessions" items=${items} />
      </div>
      ${value && !items.length && html`<p class="nothing">${nothing(value)}</p>`}
      ${value?.hasMore && html`<button class="more" onClick=${asking(onMore)}>Show older</button>`}
    </div>
  `;
}

function nothing({ isFiltered, hasMore }) {
  if (!isFiltered) return "No sessions yet.";
  return hasMore ? "None of the latest sessions matches." : "No session matches.";
}

/** Rows keep their order for a moment after each `hold()`, so that a busy list does not move from under the pointer. */
function useSteady(latest) {
  const [isHeld, setHeld] = useState(false);
  const timer = useRef(null);
  const shown = useRef(latest);
  const byId = new Map(latest.map((session) => [session.id, session]));
  shown.current = isHeld ? shown.current.map((session) => byId.get(session.id) ?? session) : latest;

  function hold() {
    setHeld(true);
    clearTimeout(timer.current);
    timer.current = setTimeout(setHeld, HOLD_MS, false);
  }

  return [shown.current, hold, () => setHeld(false)];
}

function Search({ onSearch }) {
  const input = useRef(null);
  const timer = useRef(null);

  useEffect(() => {
    function focusOnSlash(event) {
      if (event.key !== "/" || event.target.matches("input, textarea")) return;
      event.preventDefault();
      input.current.focus();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  function onInput({ target }) {
    clearTimeout(timer.current);
    timer.current = setTimeout(onSearch, TYPING_MS, target.value.trim());
  }

  return html`
    <div class="search">
      <${Icon} name="search" />
      <input ref=${input} type="search" aria-label="Search thoughts" placeholder="Search thoughts" onInput=${onInput} />
      <kbd aria-hidden="true">/</kbd>
    </div>
  `;
}
