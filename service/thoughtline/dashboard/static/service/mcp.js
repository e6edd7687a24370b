// As much of an MCP client as it takes to list and call tools over Streamable HTTP.

import { Failure } from "./failure.js";
import { json, request } from "./http.js";
import { parse } from "./json.js";

const REVISION = "2025-11-25";

export class McpClient {
  #headers = { accept: "application/json, text/event-stream" };
  #calls = 0;

  async tools(signal) {
    if (!this.#headers["mcp-session-id"]) await this.#initialize(signal);
    return resultOf(await json("mcp", this.#post(this.message("tools/list", {}), signal))).tools;
  }

  message(method, params) {
    return { jsonrpc: "2.0", id: ++this.#calls, method, params };
  }

  /** Waits until `signal` aborts, since a tool may be slow. A `scope` pins the call to that project. */
  async send(message, scope, signal) {
    const response = await request("mcp", { ...this.#post(message, signal), query: { scope } });
    return resultOf(parse(await response.text()));
  }

  async #initialize(signal) {
    const clientInfo = { name: "dashboard", version: "1" };
    const hello = this.message("initialize", { protocolVersion: REVISION, capabilities: {}, clientInfo });
    const response = await request("mcp", this.#post(hello, signal));
    this.#headers["mcp-protocol-version"] = resultOf(await response.json()).protocolVersion;
    this.#headers["mcp-session-id"] = response.headers.get("mcp-session-id");
    await request("mcp", this.#post({ jsonrpc: "2.0", method: "notifications/initialized" }, signal));
  }

  #post(body, signal) {
    return { method: "POST", body, headers: this.#headers, signal };
  }
}

function resultOf({ result, error }) {
  if (error) throw new Failure(200, error.message);
  return result;
}
