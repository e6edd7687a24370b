import { useTitle } from "../parts/messages.js";
import { html } from "../preact.js";
import { link } from "../route.js";
import { credentials } from "../service/credentials.js";
import { Code } from "../text/code.js";

/** Shown while no session is open. The snippets name the key but never hold it, since screens get shared. */
export function Welcome({ isEmpty }) {
  useTitle(null);
  const url = (path) => new URL(path, location.href).href;
  const headers = credentials.value ? { Authorization: "Bearer YOUR_KEY" } : undefined;
  const flag = headers ? ` \\\n  -H "Authorization: ${headers.Authorization}"` : "";
  const settings = { mcpServers: { thoughtline: { type: "http", url: url("mcp"), headers } } };

  return html`
    <section class="scroller" aria-label="Connect a client" tabindex="0">
      <div class="welcome">
        <h1>${isEmpty ? "Waiting for a first thought" : "Pick a session to watch it grow"}</h1>
        <p>
          ${isEmpty ? "Connect an agent, and its reasoning appears here as it thinks." : "Or connect another agent."}
          ${" "}You can also <a href=${link("try")}>try a tool</a> from this page.
        </p>
        <${Code} label="Claude Code" text="claude mcp add --transport http thoughtline ${url("mcp")}${flag}" />
        <${Code} label="Other MCP clients" text=${JSON.stringify(settings, null, 2)} />
        <${Code} label="Plain HTTP" text=${`curl ${url("think")}${flag} -d '{"thought": "Why is checkout slow?"}'`} />
      </div>
    </section>
  `;
}
