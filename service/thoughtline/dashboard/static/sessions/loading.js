// Keeps an open session current. It reads the summary after each event, and only those thoughts that the page lacks.

import { Graph } from "../graph/model.js";
import { useRef } from "../preact.js";
import { unlessMissing } from "../service/failure.js";
import { json, path } from "../service/http.js";
import { useReading } from "../service/reading.js";

/** Reads count against the session's rate limit, which the agent needs. */
const PAUSE_MS = 1000;
const PAGE = 1000;
const ID = /^tl_[0-9a-f]{32}$/;

/** A reading of `{summary, graph}`, or of `{wasThere}` while no session has this id or name. */
export function useSession(address) {
  const mustReload = useRef(false);

  async function read(signal, before) {
    const known = mustReload.current ? null : before;
    mustReload.current = false;
    const session = await unlessMissing(load(address, known, signal));
    return session ?? { wasThere: Boolean(before?.summary ?? before?.wasThere) };
  }

  function follows({ event, sessionId, step }) {
    const isOurs = sessionId === (reading.value?.summary?.sessionId ?? address);
    if (event === "reset" || (isOurs && event === "findingsAdded")) mustReload.current = true;
    // A name may move to any session that starts, and events do not carry names.
    const mayMove = event !== "thoughtProcessed" || step === 1 || !reading.value;
    return isOurs || (mayMove && !ID.test(address));
  }

  const reading = useReading(read, [address], { follows, pauseMs: PAUSE_MS });
  return reading;
}

async function load(address, known, signal) {
  // An id cannot move between two requests as a name can, so its first two go out together.
  const isFirstById = !known && ID.test(address);
  const [summary, steps] = await Promise.all([
    json(path`api/sessions/${address}`, { signal }),
    isFirstById ? stepsAfter(0, address, signal) : null,
  ]);
  const isSame = known?.summary?.sessionId === summary.sessionId;
  if (isSame && (await extend(known, summary, signal))) return { summary, graph: known.graph };
  const graph = new Graph();
  graph.add(steps ?? (await stepsAfter(0, summary.sessionId, signal)));
  return { summary, graph };
}

/** Adds the new steps. Gives false if older ones have changed too, by a failover or by findings that came later. */
async function extend({ graph, summary: before }, summary, signal) {
  const last = graph.steps.at(-1);
  if (!last) return false;
  if (summary.updatedAt !== before.updatedAt || summary.totalSteps !== last.step) {
    const [again, ...added] = await stepsAfter(last.step - 1, summary.sessionId, signal);
    if (again?.createdAt !== last.createdAt) return false;
    graph.add(added);
  }
  const counted = graph.highlights.findings.filter(({ step }) => step <= summary.totalSteps);
  return counted.length === summary.findingCount;
}

async function stepsAfter(step, sessionId, signal) {
  const steps = [];
  let cursor = step;
  do {
    const page = await json(path`api/sessions/${sessionId}/thoughts`, { query: { cursor, limit: PAGE }, signal });
    steps.push(...page.thoughts);
    cursor = page.nextCursor;
  } while (cursor);
  return steps;
}
