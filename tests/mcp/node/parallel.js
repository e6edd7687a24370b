// Sends each task's thoughts at once and with no sessionId, as a client does for a model's parallel tool calls.
// Arguments: the URL, the API key and the number of tasks. Prints the session that each thought was put in.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, key, tasks] = process.argv.slice(2);
const client = new Client({ name: "parallel", version: "1" });
const requestInit = { headers: { Authorization: `Bearer ${key}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));

async function think(task, thoughtNumber, totalThoughts) {
  const thought = `Part ${thoughtNumber} of task ${task}.`;
  const given = { thought, thoughtNumber, totalThoughts, nextThoughtNeeded: thoughtNumber < totalThoughts };
  const result = await client.callTool({ name: "sequential_thinking", arguments: given });
  if (result.isError) throw new Error(result.content[0].text);
  return JSON.parse(result.content[0].text).sessionId;
}

const sessions = [];
for (let task = 0; task < Number(tasks); task++) {
  sessions.push(await Promise.all([1, 2, 3].map((number) => think(task, number, 3))));
}
console.log(JSON.stringify(sessions));
await client.close();
