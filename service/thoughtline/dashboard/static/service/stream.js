// Follows server-sent events, and resumes them by id. It reads with `fetch`, since `EventSource` can send no
// credentials, tells no status, and cannot notice a connection that has gone silent.

import { request } from "./http.js";
import { pause } from "./pause.js";

const CONNECT_MS = 5000;
const SILENCE_MS = 20_000; // The service sends something every 15 s.
const GATHER_MS = 100;
const LONGEST_PAUSE_MS = 5000;

/**
 * Reports `{state, message, events}` until `signal` aborts. The state is "live", "connecting" or "lost".
 * It never gives up, since whatever a proxy or the service has answered may change.
 */
export async function follow(target, signal, report) {
  let lastId;
  for (let failures = 0; !signal.aborted; failures++) {
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    addEventListener("offline", abort, { signal: attempt.signal });
    let watchdog = setTimeout(abort, CONNECT_MS);
    let message;
    try {
      const headers = lastId && { "last-event-id": lastId };
      const response = await request(target, { headers, signal: AbortSignal.any([signal, attempt.signal]) });
      for await (const frames of batches(response)) {
        clearTimeout(watchdog);
        watchdog = setTimeout(abort, SILENCE_MS);
        // A node that cannot reach Redis answers too, but with no id.
        const id = frames.findLast((frame) => frame.id)?.id;
        if (!id) continue;
        [lastId, failures] = [id, 0];
        if (signal.aborted) return;
        report({ state: "live", events: frames.filter((frame) => frame.data).map(({ data }) => JSON.parse(data)) });
      }
    } catch (error) {
      if (error.status) message = error.message;
    } finally {
      clearTimeout(watchdog);
      abort();
    }
    if (signal.aborted) return;
    // Streams end as a matter of course, as when a token expires. The connection is lost only if it does not come back.
    report({ state: failures || !lastId ? "lost" : "connecting", message });
    await pause(Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2), signal);
  }
}

/** The whole frames in each chunk that arrives. */
async function* batches(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  while (true) {
    const asked = performance.now();
    const { value, done } = await reader.read();
    if (done) return;
    const hasCaughtUp = performance.now() - asked > 1;
    const frames = (unfinished + value).split("\n\n");
    unfinished = frames.pop();
    yield frames.map((frame) => Object.fromEntries(frame.split("\n").map(field)));
    // A busy feed would otherwise wake this window, and all that it passes events on to, for each single event.
    if (hasCaughtUp) await pause(GATHER_MS);
  }
}

function field(line) {
  const colon = line.indexOf(": ");
  return [line.slice(0, colon), line.slice(colon + 2)];
}
