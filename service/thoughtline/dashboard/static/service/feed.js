// The tenant's feed. The views take its events only as a cue to read again, so none of them can drift from the store.

import { Watched } from "../watched.js";
import { follow } from "./stream.js";

/** `state` is "connecting", "live", "lost" or "refused", which has a `message`. */
export const connection = new Watched({ state: "connecting" });

const events = new Watched([]);

/** Calls `listener` when anything, or the session with this id, may have changed. Returns what stops that. */
export function onChange(listener, sessionId) {
  const matters = (each) => !sessionId || each.sessionId === sessionId || each.event === "reset";
  return events.listen((batch) => batch.some(matters) && listener());
}

export function connect(signal) {
  connection.set({ state: "connecting" });
  follow("api/mcp/sse", {
    signal,
    onEvents: (batch) => events.set(batch),
    onConnection(isUp) {
      connection.set({ state: isUp ? "live" : "lost" });
      if (isUp) events.set([{ event: "reset" }]);
    },
  }).catch(({ message }) => connection.set({ state: "refused", message }));
}
