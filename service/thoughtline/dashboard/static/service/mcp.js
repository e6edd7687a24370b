// As much of an MCP client as it takes to list and call tools over Streamable HTTP.

import { Failure, request } from "./http.js";

const REVISION = "2025-11-25";

export class McpClient {
  #headers = { accept: "application/json, text/event-stream" };
  #calls = 0;

  async tools(signal) {
    if (!this.#headers["mcp-session-id"]) await this.#initialize(signal);
    return (await this.send(this.message("tools/list", {}), signal)).tools;
  }

  message(method, params) {
    return { jsonrpc: "2.0", id: ++this.#calls, method, params };
  }

  async send(message, signal) {
    return resultOf(await this.#post(message, signal));
  }

  async #initialize(signal) {
    const clientInfo = { name: "dashboard", version: "1" };
    const hello = this.message("initialize", { protocolVersion: REVISION, capabilities: {}, clientInfo });
    const response = await this.#post(hello, signal);
    this.#headers["mcp-protocol-version"] = (await resultOf(response)).protocolVersion;
    this.#headers["mcp-session-id"] = response.headers.get("mcp-session-id");
    await this.#post({ jsonrpc: "2.0", method: "notifications/initialized" }, signal);
  }

  #post(body, signal) {
    return request("mcp", { method: "POST", body, headers: this.#headers, signal });
  }
}

async function resultOf(response) {
  const { result, error } = await response.json();
  if (error) throw new Failure(error.data?.retryAfter ? 503 : 400, error.message);
  return result;
}
