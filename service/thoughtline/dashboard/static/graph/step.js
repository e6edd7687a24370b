import { Icon } from "../parts/icon.js";
import { TimeOfDay } from "../parts/words.js";
import { html, useLayoutEffect, useRef } from "../preact.js";
import { link } from "../route.js";
import { Prose } from "../text/prose.js";
import { Rail } from "./rail.js";

const FRESH_MS = 3000;

/** `target` is set if the address names this step, and is new after each navigation to it. */
export function Step({ session, graph, step, arrows, geometry, target, pattern, onToggle }) {
  const element = useRef(null);
  useLayoutEffect(() => {
    if (target) reveal(element.current);
  }, [target]);

  const branch = graph.branches.get(step.branch);
  const reviser = graph.revisers.get(step.step)?.at(-1);
  const isFresh = useRef(
    step.step > session.stepsAtFirst && Date.now() - Date.parse(step.createdAt) < FRESH_MS,
  ).current;
  const isGuest = step.author && step.author !== session.author;
  const to = (number) => link("sessions", session.address, number);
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
        ${
          step.branchFromStep &&
          html`<a class="relation" href=${to(step.branchFromStep)}>
          <${Icon} name="branch" />from step ${step.branchFromStep}
        </a>`
        }
        ${
          step.revisesStep
            ? html`<a class="relation revision" href=${to(step.revisesStep)}>
              <${Icon} name="revise" />revises step ${step.revisesStep}
            </a>`
            : step.isRevision && html`<span class="relation revision"><${Icon} name="revise" />revision</span>`
        }
        ${reviser && html`<a class="relation revision" href=${to(reviser)}>revised by step ${reviser}</a>`}
        ${isGuest && html`<span class="relation">by <bdi>${step.author}</bdi></span>`}
        <${TimeOfDay} time=${step.createdAt} />
      </header>
      <${Prose} text=${step.thought} owner=${step} pattern=${pattern} onToggle=${onToggle} />
      ${step.findings?.map((finding) => html`<${Finding} ...${finding} />`)}
    </article>
  `;
}

function Finding({ kind, message, quote, by }) {
  return html`
    <div class="finding">
      <${Icon} name="alert" />
      <div>
        <b>${kind.replaceAll("_", " ")}</b> <bdi>${message}</bdi>
        ${by === "model" && html`<small>By the reviewer model, on <q dir="auto">${quote}</q></small>`}
      </div>
    </div>
  `;
}

/** Scrolls to the step, and on to its first match if that is further down. A search that is being typed keeps focus. */
function reveal(element) {
  const fits = element.offsetHeight < element.closest(".scroller").clientHeight;
  element.scrollIntoView({ block: fits ? "center" : "start" });
  element.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (!document.activeElement.closest(".find")) element.focus({ preventScroll: true });
}
