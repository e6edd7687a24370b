import { Ago, counted } from "../parts/words.js";
import { html } from "../preact.js";
import { link } from "../route.js";

const LATEST_FINDINGS = 20; // As many as the service keeps of each other kind.

export function Summary({ summary, graph }) {
  const to = (step) => link("sessions", summary.sessionId, step);
  const findings = graph.flagged
    .slice(-LATEST_FINDINGS)
    .map(({ step, findings }) => ({ step, text: findings[0].message }));
  const branches = summary.branches.map((branch) => ({ ...branch, ...graph.branches.get(branch.name) }));

  return html`
    <aside class="summary scroller" aria-label="Summary" tabindex="0">
      <${Highlights} title="Conclusions" items=${summary.conclusions} to=${to} />
      <${Highlights} title="Insights" items=${summary.insights} to=${to} />
      <${Highlights} title="Findings" items=${findings} to=${to} />
      <${Highlights} title="Revisions" items=${summary.revisions} to=${to} />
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
        <dt>Started</dt>
        <dd><${Ago} time=${summary.createdAt} /></dd>
        <dt>Expires</dt>
        <dd>${summary.expiresAt ? html`<${Ago} time=${summary.expiresAt} />` : "never"}</dd>
      </dl>
      <code class="id">${summary.sessionId}</code>
    </aside>
  `;
}

function Highlights({ title, items, to }) {
  if (!items.length) return null;
  return html`
    <h2>${title}</h2>
    <ul class="highlights ${title.toLowerCase()}">
      ${items.map(
        ({ step, text }) => html`
          <li key=${step}>
            <a href=${to(step)}><span class="number">${step}</span><span class="text" dir="auto">${text}</span></a>
          </li>
        `,
      )}
    </ul>
  `;
}
