import { Problem, useTitle } from "../parts/messages.js";
import { Picker } from "../parts/picker.js";
import { Heading, Split } from "../parts/split.js";
import { Snippet } from "../parts/text.js";
import { html, useLayoutEffect, useRef } from "../preact.js";
import { link } from "../route.js";
import { useAction, useReading } from "../service/reading.js";
import { Fields, argumentsOf } from "./fields.js";

export function TryIt({ place, client }) {
  useTitle("Try it");
  const { value: tools = [], error } = useReading((signal) => client.tools(signal), []);
  const tool = tools.find(({ name }) => name === place.item) ?? tools[0];
  const items = tools.map((each) => ({
    href: link("try", each.name),
    title: html`<code>${each.name}</code>`,
    isCurrent: each === tool,
  }));
  const list = html`
    <h2>Tools</h2>
    <div class="scroller"><${Problem} error=${error} /><${Picker} label="Tools" items=${items} /></div>
  `;
  return html`
    <${Split} label="Tools" list=${list} isOpen=${tool && place.item}>
      ${tool && html`<${Tool} key=${tool.name} client=${client} tool=${tool} />`}
    <//>
  `;
}

function Tool({ client, tool: { name, description, inputSchema, annotations } }) {
  const call = useAction(async (form) => {
    const message = client.message("tools/call", { name, arguments: argumentsOf(form, inputSchema) });
    const started = performance.now();
    const { content, isError } = await client.send(message);
    return { message, isError, answer: JSON.parse(content[0].text), ms: performance.now() - started };
  });

  function onSubmit(event) {
    event.preventDefault();
    if (!call.isBusy) call.run(event.target);
  }

  function onKeyDown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
  }

  const effect = annotations.readOnlyHint ? "only reads" : annotations.destructiveHint ? "deletes" : "writes";
  const facts = html`<span>through <code>POST /mcp</code></span><span>${effect}</span>`;
  return html`
    <${Heading} view="try" title=${html`<code>${name}</code>`} facts=${facts}>
      <button class="primary" form="arguments" title="Ctrl+Enter">Call</button>
    <//>
    <div class="scroller">
      <div class="tool">
        <form id="arguments" onSubmit=${onSubmit} onKeyDown=${onKeyDown}>
          <p class="wide">${description}</p>
          <${Fields} schema=${inputSchema} />
        </form>
        <section aria-label="Answer" aria-live="polite">
          <${Problem} error=${call.error} />
          ${call.value ? html`<${Exchange} ...${call.value} />` : html`<p class="nothing">The answer appears here.</p>`}
        </section>
      </div>
    </div>
  `;
}

function Exchange({ message, isError, answer, ms }) {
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
      <${Snippet} label="Result">${JSON.stringify(answer, null, 2)}<//>
    </div>
    <${Snippet} label="Request">${JSON.stringify(message, null, 2)}<//>
  `;
}
