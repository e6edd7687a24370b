// Follows server-sent events, and resumes them by id. It reads with `fetch`, since `EventSource` can send no
// credentials, tells no status, and cannot notice a connection that has gone silent.

import { request } from "./http.js";

const SILENCE_MS = 40_000; // The service sends something every 15 s.
const LONGEST_PAUSE_MS = 5000;

/** Calls `onEvents` with each batch until `signal` ends it. Rejects on a refusal that waiting will not mend. */
export async function follow(target, { query, signal, onEvents, onConnection }) {
  let lastId;
  for (let failures = 0; !signal.aborted; failures++) {
    // A browser has six connections for all its tabs on one host, so a tab that no one sees gives up its own.
    if (document.hidden) await new Promise((resume) => addEventListener("visibilitychange", resume, { once: true }));
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    for (const name of ["visibilitychange", "offline"]) addEventListener(name, abort, { signal: attempt.signal });
    let watchdog = setTimeout(abort, SILENCE_MS);
    try {
      const headers = lastId && { "last-event-id": lastId };
      const response = await request(target, { query, headers, signal: AbortSignal.any([signal, attempt.signal]) });
      let isConnected = false;
      for await (const frames of batches(response)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(abort, SILENCE_MS);
        // A node that cannot reach Redis answers too, but with no id.
        const id = frames.findLast((frame) => frame.id)?.id;
        if (id && !isConnected) onConnection?.((isConnected = true));
        if (id) [lastId, failures] = [id, 0];
        const events = frames.filter((frame) => frame.data).map((frame) => JSON.parse(frame.data));
        if (events.length) onEvents(events);
      }
    } catch (error) {
      if (error.status && !error.willPass) throw error;
    } finally {
      clearTimeout(watchdog);
      abort();
    }
    if (signal.aborted || document.hidden) continue;
    // Streams end as a matter of course, as when a token expires. Only a failure to come back is news.
    if (failures) onConnection?.(false);
    const pause = Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
    await new Promise((resume) => setTimeout(resume, pause));
  }
}

/** The whole frames in each chunk that arrives. */
async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read; !(read = await reader.read()).done; ) {
    const frames = (unfinished + read.value).split("\n\n");
    unfinished = frames.pop();
    yield frames.map((frame) => Object.fromEntries(frame.split("\n").map(field)));
  }
}

function field(line) {
  const colon = line.indexOf(": ");
  return [line.slice(0, colon), line.slice(colon + 2)];
}
