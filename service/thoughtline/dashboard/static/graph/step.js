import { Icon } from "../parts/icon.js";
import { Prose } from "../parts/text.js";
import { TimeOfDay } from "../parts/words.js";
import { html, useLayoutEffect, useRef } from "../preact.js";
import { link } from "../route.js";
import { Rail } from "./rail.js";

const FRESH_MS = 3000;

/** `target` is the route, if it names this step. */
export function Step({ sessionId, graph, step, arrows, geometry, target }) {
  const element = useRef(null);
  useLayoutEffect(() => {
    if (!target) return;
    element.current.scrollIntoView({ block: "center" });
    element.current.focus({ preventScroll: true });
  }, [target]);

  const branch = graph.branches.get(step.branch);
  const reviser = graph.revisers.get(step.step)?.at(-1);
  const isFresh = useRef(Date.now() - Date.parse(step.createdAt) < FRESH_MS).current;
  const to = (number) => link("sessions", sessionId, number);
  const label = `The agent's thought ${step.thoughtNumber} of ${step.totalThoughts}`;
  const marks = Object.entries({ target, revised: reviser, fresh: isFresh }).filter(([, applies]) => applies);

  return html`
    <article
      ref=${element}
      class="step ${marks.map(([mark]) => mark).join(" ")}"
      aria-label="Step ${step.step}"
      tabindex="-1"
    >
      <${Rail} graph=${graph} step=${step} arrows=${arrows} geometry=${geometry} />
      <header>
        <a class="number" href=${to(step.step)} title=${label}>${step.step}</a>
        <span class="type ${step.thoughtType}">${step.thoughtType}</span>
        ${branch.colour > 0 && html`<bdi class="branch colour-${branch.colour}">${branch.name}</bdi>`}
        ${step.branchFromStep &&
        html`<a class="relation" href=${to(step.branchFromStep)}>
          <${Icon} name="branch" />from step ${step.branchFromStep}
        </a>`}
        ${step.revisesStep
          ? html`<a class="relation revision" href=${to(step.revisesStep)}>
              <${Icon} name="revise" />revises step ${step.revisesStep}
            </a>`
          : step.isRevision && html`<span class="relation revision"><${Icon} name="revise" />revision</span>`}
        ${reviser && html`<a class="relation revision" href=${to(reviser)}>revised by step ${reviser}</a>`}
        <${TimeOfDay} time=${step.createdAt} />
      </header>
      <${Prose} text=${step.content} />
      ${step.findings?.map(
        ({ kind, message }) => html`
          <p class="finding"><${Icon} name="alert" /><span><b>${kind.replaceAll("_", " ")}</b> ${message}</span></p>
        `,
      )}
    </article>
  `;
}
