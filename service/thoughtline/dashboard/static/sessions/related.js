// Sessions that are about the same thing as a search, a cue, or another session.

import { Picker } from "../parts/picker.js";
import { Ago, titleOf } from "../parts/words.js";
import { html } from "../preact.js";
import { link } from "../route.js";
import { json } from "../service/http.js";
import { useReading } from "../service/reading.js";
import { plain } from "../text/parser.js";

/** A search costs the service more than the session does, so it waits until the user has stayed on the session. */
const DELAY_MS = 400;
const PAUSE_MS = 2000;

/** An item for a `Picker`. */
export function relatedRow(session, current) {
  const { sessionId, status, date, conclusion, lastThought } = session;
  return {
    id: sessionId,
    href: link("sessions", sessionId),
    title: titleOf(session),
    excerpt: plain(conclusion ?? lastThought ?? ""),
    isCurrent: sessionId === current,
    detail: html`<span class="status ${status}">${status}</span><${Ago} time=${date} />`,
  };
}

/** Those of the session's project that a search for its title finds, by its words or by its meaning. */
export function RelatedSessions({ summary: { sessionId, title, scope } }) {
  async function read(signal) {
    if (!title.trim()) return [];
    const { sessions, related = [] } = await json("api/sessions", { query: { q: title, scope, limit: 1 }, signal });
    const byWords = sessions.map((each) => ({ ...each, sessionId: each.id, date: each.updatedAt }));
    return [...byWords, ...related].filter((each) => each.sessionId !== sessionId);
  }

  const isShown = (id) => found.some((each) => each.sessionId === id);
  const follows = (each) => each.event === "sessionCompleted" || isShown(each.sessionId);
  const { value: found = [] } = useReading(read, [sessionId, title], { follows, delayMs: DELAY_MS, pauseMs: PAUSE_MS });
  if (!found.length) return null;
  return html`<h2>Related</h2><${Picker} label="Related" items=${found.map((each) => relatedRow(each))} />`;
}
