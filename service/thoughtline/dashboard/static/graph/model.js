// A session's thoughts as a graph, with a lane for each branch as in `git log --graph`.

const COLOURS = 7; // For side branches; styles/theme.css has them.
const TRACKS = 3;
const LONGEST_ARROW = 40; // In steps. No one can follow a longer one, and its two ends link to each other anyway.

export class Graph {
  /** Step 1 is at index 0. */
  steps = [];
  /** The branches by name. Each is drawn from the step `from` to `last`, and its own steps start at `first`. */
  branches = new Map();
  lanes = 1;
  /** For each revised step, the steps that revise it. */
  revisers = new Map();
  /** Each runs from the step `bottom` up to `top`, on a `track` beside the lanes. */
  arrows = [];
  /** What the summary lists, each as `{step, text}`. The service's own summary has only the latest 20 of a kind. */
  highlights = { conclusions: [], insights: [], findings: [], revisions: [] };

  #trackEnds = Array(TRACKS).fill(0);

  add(steps) {
    for (const step of steps) {
      this.steps.push(step);
      this.#extendBranch(step);
      if (step.revisesStep) this.#addRevision(step.revisesStep, step.step);
      this.#addHighlights(step);
    }
    this.#assignLanes();
  }

  #extendBranch({ step, branch: name, branchFromStep }) {
    if (!this.branches.has(name)) {
      const colour = name === "main" ? 0 : 1 + ((this.branches.size - this.branches.has("main")) % COLOURS);
      this.branches.set(name, { name, colour, first: step, from: branchFromStep ?? step });
    }
    this.branches.get(name).last = step;
  }

  #addHighlights({ step, thought: text, thoughtType, findings = [], ...flags }) {
    const isClosing = !flags.nextThoughtNeeded && !flags.needsMoreThoughts;
    if (thoughtType === "conclusion" || isClosing) this.highlights.conclusions.push({ step, text });
    if (thoughtType === "insight") this.highlights.insights.push({ step, text });
    if (flags.isRevision) this.highlights.revisions.push({ step, text });
    for (const { message } of findings) this.highlights.findings.push({ step, text: message });
  }

  #addRevision(top, bottom) {
    if (!this.revisers.has(top)) this.revisers.set(top, []);
    this.revisers.get(top).push(bottom);
    const track = this.#trackEnds.findIndex((end) => end <= top);
    if (track >= 0 && bottom - top <= LONGEST_ARROW) {
      this.#trackEnds[track] = bottom;
      this.arrows.push({ top, bottom, track });
    }
  }

  /** The trunk keeps the first lane. Each other branch takes the first that is free where it forks. */
  #assignLanes() {
    const ends = [Infinity];
    for (const branch of [...this.branches.values()].sort((a, b) => a.from - b.from)) {
      const free = ends.findIndex((end) => end < branch.from);
      branch.lane = branch.name === "main" ? 0 : free < 0 ? ends.length : free;
      if (branch.lane) ends[branch.lane] = branch.last;
    }
    this.lanes = ends.length;
  }
}
