// The slice of the graph beside one step. Each step draws its own, so steps can have any height and need no measuring.

import { html } from "../preact.js";

const NODE_Y = 23;
const BOTTOM = 999_999; // The edge of the step clips it.
const FIRST_LANE_X = 30;
const WIDEST_GAP = 20;

/** Lanes move closer together as they grow in number, so that they leave room for the text. */
export function geometry(lanes, available) {
  const gap = Math.min(WIDEST_GAP, (available * 0.22) / lanes);
  const x = (lane) => FIRST_LANE_X + Math.round(lane * gap);
  return { x, width: x(lanes - 1) + 14, stroke: Math.min(2, Math.max(gap / 2, 0.5)) };
}

export function Rail({ graph, step, arrows, geometry: { x, width, stroke } }) {
  const own = graph.branches.get(step.branch);
  const paths = {};
  for (const branch of graph.branches.values()) {
    const path = line(branch, step.step, x(branch.lane), x(own.lane));
    if (path) paths[branch.colour] = (paths[branch.colour] ?? "") + path;
  }
  return html`
    <svg class="rail" width=${width} stroke-width=${stroke} aria-hidden="true">
      ${Object.entries(paths).map(([colour, path]) => html`<path class="lane colour-${colour}" d=${path} />`)}
      ${arrows.map((arrow) => html`<${Arrow} ...${arrow} step=${step.step} nodeX=${x(own.lane)} />`)}
      <g class="node colour-${own.colour} ${step.thoughtType}" transform="translate(${x(own.lane)} ${NODE_Y})">
        ${step.thoughtType === "conclusion" && html`<circle class="halo" r="8" />`}
        ${step.thoughtType === "insight" ? html`<path d="M0-6 6 0 0 6-6 0z" />` : html`<circle r="4.5" />`}
      </g>
    </svg>
  `;
}

function line({ from, first, last }, step, x, nodeX) {
  if (step < from || step > last || from === last) return null;
  if (step === last) return `M${x} 0V${NODE_Y}`;
  if (step > from) return `M${x} 0V${BOTTOM}`;
  if (step === first) return `M${x} ${NODE_Y}V${BOTTOM}`;
  return `M${nodeX} ${NODE_Y}C${nodeX} ${NODE_Y + 24} ${x} ${NODE_Y + 10} ${x} ${NODE_Y + 36}V${BOTTOM}`;
}

function Arrow({ top, bottom, track, step, nodeX }) {
  if (step < top || step > bottom) return null;
  const x = 11 - 4 * track;
  const tip = nodeX - 9;
  if (step === bottom) return html`<path class="arrow" d="M${x} 0V${NODE_Y - 7}q0 7 7 7H${tip + 2}" />`;
  if (step > top) return html`<path class="arrow" d="M${x} 0V2000" />`;
  return html`
    <path class="arrow" d="M${tip} ${NODE_Y}H${x + 7}q-7 0-7 7V2000" />
    <path class="arrow tip" d="M${tip - 4} ${NODE_Y - 4}l4 4-4 4" />
  `;
}
