// A form for each tool, which calls it through MCP as an agent would.

import { Field } from "../parts/inputs.js";
import { Loaded, Problem, useTitle } from "../parts/messages.js";
import { Picker } from "../parts/picker.js";
import { Heading, Split } from "../parts/split.js";
import { html, useLayoutEffect, useRef } from "../preact.js";
import { link, refine } from "../route.js";
import { indented, parse } from "../service/json.js";
import { useAction, useReading } from "../service/reading.js";
import { Code } from "../text/code.js";
import { Fields, argumentsOf } from "./fields.js";

export function TryIt({ place, me, client }) {
  useTitle("Try it");
  const reading = useReading((signal) => client.tools(signal), []);
  const tools = reading.value?.filter(({ annotations }) => annotations.readOnlyHint || !me.readOnly) ?? [];
  const tool = tools.find(({ name }) => name === place.item) ?? tools[0];
  const items = tools.map((each) => ({
    id: each.name,
    href: link("try", each.name),
    title: html`<code>${each.name}</code>`,
    isCurrent: each === tool,
  }));
  const list = html`
    <h2>Tools</h2>
    <div class="scroller">
      <${Loaded} reading=${reading}>${() => html`<${Picker} label="Tools" items=${items} />`}<//>
    </div>
  `;
  return html`
    <${Split} label="Tools" list=${list} isOpen=${tool && place.item}>
      ${tool && html`<${Tool} key=${tool.name} client=${client} tool=${tool} scope=${place.filters.get("scope")} />`}
    <//>
  `;
}

function Tool({ client, scope, tool: { name, description, inputSchema, annotations } }) {
  const call = useAction(async (signal, form) => {
    const message = client.message("tools/call", { name, arguments: argumentsOf(form, inputSchema) });
    const started = performance.now();
    const { content, isError } = await client.send(message, scope, signal);
    return { message, isError, answer: parse(content[0].text), ms: performance.now() - started };
  });

  function onSubmit(event) {
    event.preventDefault();
    call.run(event.target);
  }

  function onKeyDown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.repeat) event.currentTarget.requestSubmit();
  }

  // A quick call is over before the second click of a double click.
  const onClick = (event) => event.detail > 1 && event.preventDefault();
  const effect = annotations.readOnlyHint ? "only reads" : annotations.destructiveHint ? "deletes" : "writes";
  const target = `POST /mcp${scope ? `?${new URLSearchParams({ scope })}` : ""}`;
  const facts = html`<span>through <code>${target}</code></span><span>${effect}</span>`;
  return html`
    <${Heading} view="try" title=${html`<code>${name}</code>`} facts=${facts}>
      ${call.isBusy && html`<button onClick=${call.cancel}>Stop waiting</button>`}
      <button class="primary" form="arguments" title="Ctrl+Enter" aria-disabled=${call.isBusy} onClick=${onClick}>
        Call
      </button>
    <//>
    <div class="scroller">
      <div class="tool">
        <form id="arguments" onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
          <p class="wide">${description}</p>
          <${Fields} schema=${inputSchema} />
          <div class="wide pinned">
            <${Field}
              label="Project"
              hint="Pins the call to a scope, as a client does by its URL."
              placeholder="default"
              value=${scope ?? ""}
              onInput=${({ target }) => refine({ scope: target.value })}
            />
          </div>
        </form>
        <section aria-label="Answer" aria-live="polite"><${Outcome} ...${call} /></section>
      </div>
    </div>
  `;
}

function Outcome({ value, error, isBusy, wasCancelled }) {
  if (value) return html`<${Answer} ...${value} />`;
  if (error) return html`<${Problem} error=${error} />`;
  if (isBusy) return html`<p class="nothing">Waiting for the answer…</p>`;
  if (wasCancelled) return html`<p class="nothing">No answer had come. The call may still take effect.</p>`;
  return html`<p class="nothing">The answer appears here.</p>`;
}

function Answer({ message, isError, answer, ms }) {
  const outcome = useRef(null);
  useLayoutEffect(() => void outcome.current.scrollIntoView({ block: "nearest" }), [message]);
  const sessionId = answer.sessionId ?? answer.content?.sessionId;
  return html`
    <div ref=${outcome}>
      <p class="facts">
        <span class="status ${isError ? "failed" : "active"}">${isError ? "refused" : "succeeded"}</span>
        <span>${Math.round(ms)} ms</span>
        ${sessionId && html`<a href=${link("sessions", sessionId)}>Open the session</a>`}
      </p>
      <${Code} label="Result" info="json" text=${indented(answer)} />
    </div>
    <${Code} label="Request" info="json" text=${indented(message)} />
  `;
}
