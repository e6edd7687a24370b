import { Graph } from "../graph/model.js";
import { Timeline } from "../graph/timeline.js";
import { Choice } from "../parts/choice.js";
import { Erase } from "../parts/erase.js";
import { Blank, Problem, useTitle } from "../parts/messages.js";
import { Heading } from "../parts/split.js";
import { Ago, counted, titleOf } from "../parts/words.js";
import { html, useEffect, useLayoutEffect, useState } from "../preact.js";
import { go, link } from "../route.js";
import { onChange } from "../service/feed.js";
import { json, path, request } from "../service/http.js";
import { useAction, useReading } from "../service/reading.js";
import { follow } from "../service/stream.js";
import { ExportMenu, download } from "./export.js";
import { Summary } from "./summary.js";

const PANES = { thoughts: "Thoughts", summary: "Summary" };
// Reads count against the session's rate limit, which the agent needs.
const SUMMARY_PAUSE_MS = 1000;
const RENDER_PAUSE_MS = 50;

export function Session({ place }) {
  const read = (signal) => json(path`api/sessions/${place.item}`, { signal });
  const { value: summary, error, refresh } = useReading(read, [], SUMMARY_PAUSE_MS);
  useEffect(() => onChange(refresh, summary?.sessionId ?? place.item), [summary?.sessionId]);
  const isGone = error?.status === 404;
  useTitle(isGone ? "No such session" : summary && titleOf(summary));

  if (isGone) {
    return html`
      <${Blank} title=${summary ? "This session is gone" : "No such session"}>
        <p>${summary ? "It has just been deleted, or has expired." : "It may have expired or been deleted."}</p>
        <a class="button" href=${link("sessions")}>All sessions</a>
      <//>
    `;
  }
  if (!summary) return html`<${Problem} error=${error} />`;
  return html`<${Opened} key=${summary.sessionId} summary=${summary} place=${place} />`;
}

function Opened({ summary, place }) {
  const { sessionId, status } = summary;
  const { graph, error } = useGraph(sessionId);
  const exporting = useAction((format) => download(sessionId, format));
  const [pane, setPane] = useState("thoughts");
  useLayoutEffect(() => setPane("thoughts"), [place]);

  async function erase() {
    await request(path`api/sessions/${sessionId}`, { method: "DELETE" });
    go("sessions");
  }

  const facts = html`
    <span class="status ${status}">${status}</span>
    <span>${counted(summary.totalSteps, "step")}</span>
    ${summary.author && html`<span>by <bdi>${summary.author}</bdi></span>`}
    <span class="updated">updated <${Ago} time=${summary.updatedAt} /></span>
  `;
  return html`
    <${Heading} view="sessions" title=${titleOf(summary)} facts=${facts}>
      <${ExportMenu} onExport=${exporting.run} />
      <${Erase} label="Delete" question="Delete this session?" erase=${erase} />
    <//>
    <${Problem} error=${error ?? exporting.error} />
    <div class="session shows-${pane}">
      <${Choice} label="Pane" options=${PANES} value=${pane} onChange=${setPane} />
      <${Timeline} sessionId=${sessionId} graph=${graph} place=${place} isActive=${status === "active"} />
      <${Summary} summary=${summary} graph=${graph} />
    </div>
  `;
}

/** The session's graph, which grows in place. A burst of thoughts makes one render. */
function useGraph(sessionId) {
  const [state, setState] = useState(() => ({ graph: new Graph() }));

  useLayoutEffect(() => {
    const reading = new AbortController();
    let { graph } = state;
    let unread = [];

    function take() {
      const reset = unread.findLastIndex(({ event }) => event === "reset");
      if (reset >= 0) graph = new Graph();
      graph.add(unread.slice(reset + 1).filter((each) => each.step));
      unread = [];
      setState({ graph });
    }

    follow(path`api/sessions/${sessionId}/thoughts/stream`, {
      query: { follow: true },
      signal: reading.signal,
      onEvents(events) {
        if (!unread.length) setTimeout(take, graph.steps.length && RENDER_PAUSE_MS);
        unread.push(...events);
      },
    }).catch((error) => setState({ graph, error }));
    return () => reading.abort();
  }, []);

  return state;
}
