// Uses a client that openapi-typescript has typed: labels, lists, recalls in a scope and reads an event.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

declare const process: { argv: string[] };
const [baseUrl, key] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });

await client.POST("/api/sessions", { body: { thought: "hi" } });
const started = await client.POST("/api/sessions", {
  params: { header: { "x-session-id": "checkout" } },
  body: { thought: "Why is checkout slow?" },
});
const path = { id: started.data!.sessionId };
await client.PATCH("/api/sessions/{id}", { params: { path }, body: { labels: { run: "nightly", team: "shop" } } });
const list = await client.GET("/api/sessions", { params: { query: { label: ["run:nightly", "team:shop"] } } });

const params = { query: { scope: "shop" } };
await client.POST("/api/tools/remember", { params, body: { content: "The pool holds five.", context: { from: "logs" } } });
await client.POST("/api/tools/remember", { body: { content: "The pool elsewhere holds ten." } });
const found = await client.POST("/api/tools/recall", { params, body: { cue: "pool" } });

const feed = await client.GET("/api/mcp/sse", { params: { query: { sessionId: path.id } }, parseAs: "stream" });
await client.POST("/api/sessions/{id}/thoughts", { params: { path }, body: { thought: "The pool is full." } });
const reader = feed.data!.getReader();
let text = "";
while (!/^data: .*\n/m.test(text)) text += new TextDecoder().decode((await reader.read()).value);
await reader.cancel();
const event: components["schemas"]["FeedEvent"] = JSON.parse(/^data: (.*)/m.exec(text)![1]);

// @ts-expect-error A thought needs its text.
const _wrong: components["schemas"]["Thought"] = { thoughtNumber: 1 };

console.log(
  JSON.stringify({
    listed: list.data!.sessions.filter((row) => row.labels.run === "nightly").map((row) => row.title),
    recalled: found.data!.content.memories.map((memory) => memory.content),
    step: event.event === "thoughtProcessed" ? event.step : null,
  }),
);
