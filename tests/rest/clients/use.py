"""Uses a client that openapi-python-client has made: labels, lists, recalls in a scope and reads an event."""

import json
import sys

from thoughtline_client import AuthenticatedClient, models
from thoughtline_client.api.sessions import append_thought, list_sessions, start_session, update_session
from thoughtline_client.api.tools import recall, remember

client = AuthenticatedClient(sys.argv[1], token=sys.argv[2], raise_on_unexpected_status=True)

start_session.sync(client=client, body=models.Thought(thought="hi"))
started = start_session.sync(client=client, body=models.Thought(thought="Why is checkout slow?"), x_session_id="mine")
assert isinstance(started, models.ThoughtResult)
labels = models.SessionChangesLabels.from_dict({"run": "nightly", "team": "shop"})
update_session.sync(started.session_id, client=client, body=models.SessionChanges(labels=labels))
page = list_sessions.sync(client=client, label=["run:nightly", "team:shop"])
assert isinstance(page, models.SessionList)
assert page.sessions[0].updated_at >= page.sessions[0].created_at

remember.sync(client=client, body=models.ToRemember(content="The pool holds five."), scope="shop")
remember.sync(client=client, body=models.ToRemember(content="The pool elsewhere holds ten."))
found = recall.sync(client=client, body=models.ToRecall(cue="pool"), scope="shop")
assert isinstance(found, models.RecalledEnvelope)

with client.get_httpx_client().stream("GET", "/api/mcp/sse", params={"sessionId": started.session_id}) as feed:
    append_thought.sync(started.session_id, client=client, body=models.Thought(thought="The pool is full."))
    data = next(line.removeprefix("data: ") for line in feed.iter_lines() if line.startswith("data: "))
event = models.ThoughtProcessed.from_dict(json.loads(data))

listed, recalled = [row.title for row in page.sessions], [memory.content for memory in found.content.memories]
print(json.dumps({"listed": listed, "recalled": recalled, "step": event.step}))
