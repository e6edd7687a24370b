// An open session: its heading, its graph and its summary.

import { Timeline } from "../graph/timeline.js";
import { Choice } from "../parts/inputs.js";
import { Blank, Loaded, useTitle } from "../parts/messages.js";
import { Heading } from "../parts/split.js";
import { Ago, counted, titleOf } from "../parts/words.js";
import { html, useLayoutEffect, useMemo, useRef, useState } from "../preact.js";
import { link } from "../route.js";
import { patternOf } from "../text/marks.js";
import { SourceSwitch } from "../text/prose.js";
import { Delete, Edit, Export } from "./actions.js";
import { Find } from "./find.js";
import { useSession } from "./loading.js";
import { Summary } from "./summary.js";

const PANES = { thoughts: "Thoughts", summary: "Summary" };

export function Session({ place, me }) {
  const reading = useSession(place.item);
  const show = ({ summary, graph, wasThere }) =>
    summary
      ? html`<${Opened} key=${summary.sessionId} ...${{ summary, graph, place, me }} refresh=${reading.refresh} />`
      : html`<${Missing} wasThere=${wasThere} />`;
  return html`<${Loaded} reading=${reading}>${show}<//>`;
}

function Missing({ wasThere }) {
  const title = wasThere ? "This session is gone" : "No such session";
  useTitle(title);
  return html`
    <${Blank} title=${title}>
      <p>It may have expired or been deleted, or its owner may not share it.</p>
      <a class="button" href=${link("sessions")}>All sessions</a>
    <//>
  `;
}

function Opened({ summary, graph, place, me, refresh }) {
  useTitle(titleOf(summary));
  const [pane, setPane] = useState("thoughts");
  useLayoutEffect(() => setPane("thoughts"), [place.arrival]);
  const stepsAtFirst = useRef(graph.steps.length).current;
  const step = graph.steps[Number(place.step) - 1]?.step;
  const target = useMemo(() => step && { step }, [place.arrival, step]);
  const words = place.filters.get("find") ?? place.filters.get("q") ?? "";
  const pattern = useMemo(() => patternOf(words), [words]);

  return html`
    <${Heading} view="sessions" title=${titleOf(summary)} facts=${html`<${Facts} ...${summary} me=${me} />`}>
      ${summary.canChange && html`<${Edit} summary=${summary} me=${me} onChange=${refresh} />`}
      <${Export} summary=${summary} />
      ${summary.canChange && html`<${Delete} summary=${summary} />`}
    <//>
    <div class="session shows-${pane}">
      <${Choice} label="Pane" options=${PANES} value=${pane} onChange=${setPane} />
      <div class="thoughts">
        <div class="toolbar"><${Find} graph=${graph} words=${words} step=${step} /><${SourceSwitch} /></div>
        ${
          place.step &&
          !step &&
          html`<p class="banner" role="status">
          This session has no step ${place.step}. It has ${counted(graph.steps.length, "step")}.
        </p>`
        }
        <${Timeline}
          session=${{ address: place.item, author: summary.author, stepsAtFirst }}
          graph=${graph}
          target=${target}
          pattern=${pattern}
          isActive=${summary.status === "active"}
        />
      </div>
      <${Summary} summary=${summary} graph=${graph} address=${place.item} />
    </div>
  `;
}

function Facts({ status, totalSteps, author, shared, updatedAt, me }) {
  return html`
    <span class="status ${status}">${status}</span>
    <span>${counted(totalSteps, "step")}</span>
    ${author && html`<span>by <bdi>${author}</bdi></span>`}
    ${(me.person || me.admin) && html`<span>${shared ? "shared" : "private"}</span>`}
    <span class="updated">updated <${Ago} time=${updatedAt} /></span>
  `;
}
