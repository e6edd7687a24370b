// The pane beside the graph: a session's main steps, its branches, and the sessions that are related to it.

import { Ago, counted } from "../parts/words.js";
import { html, useMemo, useState } from "../preact.js";
import { link, refine } from "../route.js";
import { plain } from "../text/parser.js";
import { labelTexts } from "./labels.js";
import { RelatedSessions } from "./related.js";

const LATEST = 10;

export function Summary({ summary, graph, address }) {
  const to = (step) => link("sessions", address, step);
  const branches = summary.branches.map((branch) => ({ ...branch, ...graph.branches.get(branch.name) }));

  return html`
    <aside class="summary scroller" aria-label="Summary" tabindex="0">
      ${Object.entries(graph.highlights).map(
        ([kind, items]) => html`<${Highlights} key=${kind} ...${{ kind, items, to }} quoted=${summary[kind]} />`,
      )}
      <h2>Branches</h2>
      <ul class="branches">
        ${branches.map(
          ({ name, stepCount, colour = 0, first }) => html`
            <li key=${name}>
              <a href=${first && to(first)} class="colour-${colour}">
                <bdi>${name}</bdi>
                ${branches.length > 1 && name === summary.activeBranch && html`<span class="tag">current</span>`}
                <span class="count">${counted(stepCount, "step")}</span>
              </a>
            </li>
          `,
        )}
      </ul>
      <h2>Session</h2>
      <dl>
        <dt>Project</dt>
        <dd><bdi>${summary.scope}</bdi></dd>
        ${summary.name && html`<dt>Name</dt><dd><bdi>${summary.name}</bdi></dd>`}
        <dt>Started</dt>
        <dd><${Ago} time=${summary.createdAt} /></dd>
        <dt>Expires</dt>
        <dd>${summary.expiresAt ? html`<${Ago} time=${summary.expiresAt} />` : "never"}</dd>
      </dl>
      <div class="chips">${labelTexts(summary.labels).map((label) => html`<${Label} label=${label} />`)}</div>
      <code class="id">${summary.sessionId}</code>
      <${RelatedSessions} summary=${summary} />
    </aside>
  `;
}

function Label({ label }) {
  return html`
    <button class="tag" title="List the sessions with this label" onClick=${() => refine({ label })}>
      <bdi>${label}</bdi>
    </button>
  `;
}

/** For the latest `items`, the service has `quoted` the words that matter. The rest show their start. */
function Highlights({ kind, items, quoted = [], to }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? items : items.slice(-LATEST);
  const quotes = new Map(quoted.map(({ step, text }) => [step, text]));
  if (!items.length) return null;
  return html`
    <h2>${kind}</h2>
    ${
      shown.length < items.length &&
      html`<button class="link" onClick=${() => setShowsAll(true)}>Show all ${items.length} ${kind}</button>`
    }
    <ul class="highlights ${kind}">
      ${shown.map(
        ({ step, text }) => html`<${Highlight} step=${step} text=${quotes.get(step) ?? text} href=${to(step)} />`,
      )}
    </ul>
  `;
}

function Highlight({ step, text, href }) {
  const words = useMemo(() => plain(text), [text]);
  return html`
    <li><a href=${href}><span class="number">${step}</span><span class="text" dir="auto">${words}</span></a></li>
  `;
}
