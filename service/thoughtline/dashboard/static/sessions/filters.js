// The search and the filters over the list. They are part of the address, under the names that the service knows.

import { Icon } from "../parts/icon.js";
import { Check, Chip, Choice, Field, SearchBox } from "../parts/inputs.js";
import { html, useEffect, useRef, useState } from "../preact.js";
import { refine } from "../route.js";
import { pages } from "../service/http.js";
import { useReading } from "../service/reading.js";
import { labelTexts, parseLabel } from "./labels.js";

const STATUSES = { "": "All", active: "Active", completed: "Completed" };
const MOST_PROJECTS = 1000;
/** Memories make projects too, and the feed says nothing of memories. */
const PROJECTS_POLL_MS = 30_000;

export function queryOf(filters) {
  const single = ["q", "status", "scope", "author", "hasFindings"].map((name) => [name, filters.get(name) ?? ""]);
  return { ...Object.fromEntries(single), label: filters.getAll("label") };
}

/** The labels and authors of `sessions` are suggested. */
export function Filters({ query, sessions }) {
  const [isOpen, setOpen] = useState(false);
  const { label: labels, status, author, hasFindings } = query;
  const without = (label) => labels.filter((each) => each !== label);
  return html`
    <div class="filters">
      <${Project} scope=${query.scope} />
      <${Search} q=${query.q} />
      <div class="row">
        <${Choice} label="Status" options=${STATUSES} value=${status} onChange=${(status) => refine({ status })} />
        <button class="quiet" aria-label="More filters" aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>
          <${Icon} name="filter" />
        </button>
      </div>
      ${isOpen && html`<${More} query=${query} sessions=${sessions} />`}
      <div class="chips">
        ${labels.map((label) => html`<${Chip} onRemove=${() => refine({ label: without(label) })}>${label}<//>`)}
        ${author && html`<${Chip} onRemove=${() => refine({ author: null })}>by ${author}<//>`}
        ${hasFindings && html`<${Chip} onRemove=${() => refine({ hasFindings: null })}>with findings<//>`}
      </div>
    </div>
  `;
}

function Project({ scope }) {
  const read = (signal) => pages("api/scopes", "scopes", MOST_PROJECTS, { signal });
  const follows = ({ event, step }) => event !== "thoughtProcessed" || step === 1;
  const { value } = useReading(read, [], { follows, pollMs: PROJECTS_POLL_MS });
  const names = new Set([...(value?.items ?? []).map(({ name }) => name), scope].filter(Boolean));
  return html`
    <select aria-label="Project" onChange=${({ target }) => refine({ scope: target.value })}>
      <option value="" selected=${!scope}>All projects</option>
      ${[...names].sort().map((name) => html`<option key=${name} value=${name} selected=${name === scope}>${name}<//>`)}
    </select>
  `;
}

function Search({ q }) {
  const input = useRef(null);
  useEffect(() => {
    function focusOnSlash(event) {
      if (event.key !== "/" || event.target.closest("input, textarea, select, dialog")) return;
      event.preventDefault();
      input.current.select();
      input.current.focus();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  const onInput = ({ target }) => refine({ q: target.value });
  return html`<${SearchBox} label="Search thoughts" shortcut="/" inputRef=${input} value=${q} onInput=${onInput} />`;
}

function More({ query, sessions }) {
  const seen = (valuesOf) => [...new Set(sessions.flatMap(valuesOf).filter(Boolean))].sort();

  /** Applies what was typed, which then shows as a chip. */
  const applying = (change) => (event) => {
    const text = event.target.value.trim();
    event.target.value = "";
    if (text) refine(change(text));
  };
  const withLabel = (text) => ({ label: [...new Set([...query.label, parseLabel(text)?.join(":") ?? text])] });

  return html`
    <${Field}
      label="Label"
      placeholder="key:value"
      suggestions=${seen(({ labels }) => labelTexts(labels))}
      onChange=${applying(withLabel)}
    />
    <${Field}
      label="Author"
      suggestions=${seen(({ author }) => author)}
      onChange=${applying((author) => ({ author }))}
    />
    <${Check}
      checked=${Boolean(query.hasFindings)}
      onChange=${({ target }) => refine({ hasFindings: target.checked && "true" })}
    >
      Only with findings
    <//>
  `;
}
