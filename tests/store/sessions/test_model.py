"""The store against a model of a few lists, through two nodes whose cached heads keep going stale."""

import contextlib
import itertools
from dataclasses import dataclass, field

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.harness.api import Api, ok
from tests.harness.servers import Node

NODE = st.integers(0, 1)
PICK = st.integers(0, 5)
BRANCH = st.sampled_from(["main", "left", "{right}:thoughts"])
NAME = st.sampled_from(["one", "two"])


@dataclass
class Session:
    id: str
    thoughts: list = field(default_factory=list)
    active: str = "main"
    completed: bool = False
    last_sent: dict = field(default_factory=dict)

    @property
    def branches(self):
        return list(dict.fromkeys(["main", *(branch for _, branch in self.thoughts)]))


class Model(RuleBasedStateMachine):
    def __init__(self, apis):
        super().__init__()
        self.apis, self.api = apis, apis[0]
        self.sessions = []  # Latest written last.
        self.names, self.events = {}, []
        self.numbers = itertools.count()
        self.first_event = ok(self.api.get("/api/sessions"))["lastEventId"]

    def pick(self, index):
        return self.sessions[index % len(self.sessions)]

    def written(self, session, *events):
        self.sessions = [*(each for each in self.sessions if each is not session), session]
        self.events += [(event, session.id) for event in events]

    def stored(self, session, result, body):
        session.thoughts.append((body["thought"], body.get("branchId") or session.active))
        session.completed, session.last_sent = not body["nextThoughtNeeded"], body
        self.written(session, "thoughtProcessed", *["sessionCompleted"] * session.completed)
        assert (result["sessionId"], result["thoughtHistoryLength"]) == (session.id, len(session.thoughts))
        assert result["branches"] == session.branches[1:]

    @rule(node=NODE, name=st.none() | NAME)
    def start(self, node, name):
        body = {"thought": f"thought {next(self.numbers)}", "nextThoughtNeeded": True}
        result = ok(self.apis[node].post("/api/sessions", json=body | {"sessionId": name}))
        self.names[name] = session = Session(result["sessionId"])
        self.stored(session, result, body)

    @precondition(lambda self: self.sessions)
    @rule(node=NODE, to=PICK | NAME, branch=st.none() | BRANCH, more=st.booleans(), keyed=st.booleans())
    def append(self, node, to, branch, more, keyed):
        session = self.names.get(to) if isinstance(to, str) else self.pick(to)
        body = {"thought": f"thought {next(self.numbers)}", "branchId": branch, "nextThoughtNeeded": more}
        path = f"/api/sessions/{to if isinstance(to, str) else session.id}/thoughts"
        headers = {"idempotency-key": body["thought"]} if keyed else {}
        response = self.apis[node].post(path, json=body, headers=headers)
        if session not in self.sessions:
            assert response.status_code == 404
            return
        self.stored(session, ok(response), body)
        if keyed:
            assert ok(self.apis[1 - node].post(path, json=body, headers=headers)) == response.json()

    @precondition(lambda self: self.sessions)
    @rule(node=NODE, index=PICK)
    def retry(self, node, index):
        session = self.pick(index)
        assert self.apis[node].add(session.id, **session.last_sent)["duplicate"]

    @precondition(lambda self: self.sessions)
    @rule(node=NODE, index=PICK, branch=BRANCH)
    def switch(self, node, index, branch):
        session = self.pick(index)
        body = {"sessionId": session.id, "branchName": branch}
        response = self.apis[node].post("/api/tools/switch_thinking_branch", json=body)
        assert response.status_code == (200 if branch in session.branches else 404)
        if response.is_success:
            self.written(session, *["branchSwitched"] * (branch != session.active))
            session.active = branch

    @precondition(lambda self: self.sessions)
    @rule(node=NODE, index=PICK)
    def complete(self, node, index):
        session = self.pick(index)
        self.apis[node].tool("complete_thinking_session", sessionId=session.id)
        self.written(session, *["sessionCompleted"] * (not session.completed))
        session.completed = True

    @precondition(lambda self: self.sessions)
    @rule(node=NODE, index=PICK)
    def delete(self, node, index):
        session = self.pick(index)
        ok(self.apis[node].delete(f"/api/sessions/{session.id}"))
        self.sessions.remove(session)
        self.events.append(("sessionDeleted", session.id))

    @precondition(lambda self: self.sessions)
    @rule(node=NODE, index=PICK, branch=st.none() | BRANCH)
    def read(self, node, index, branch):
        session = self.pick(index)
        branch = branch if branch in session.branches else None
        found = self.apis[node].thoughts(session.id, limit=2, **({"branch": branch} if branch else {}))
        expected = [(step, *each) for step, each in enumerate(session.thoughts, 1) if branch in (None, each[1])]
        assert [(each["step"], each["thought"], each["branch"]) for each in found] == expected

    @invariant()
    def the_list_agrees(self):
        listed = ok(self.api.get("/api/sessions"))["sessions"]
        assert [(each["id"], each["stepCount"], each["status"] == "completed") for each in reversed(listed)] == [
            (each.id, len(each.thoughts), each.completed) for each in self.sessions
        ]

    def teardown(self):
        while self.sessions:
            self.delete(0, 0)
        with self.api.events("/api/mcp/sse", self.first_event) as feed:
            assert [(each["event"], each["sessionId"]) for each in feed.take(len(self.events))] == self.events
        assert ok(self.api.get("/api/usage"))["storedBytes"] == 0


def test_the_store_agrees_with_its_model(own_redis):
    with contextlib.ExitStack() as stack:
        nodes = [stack.enter_context(Node(own_redis.url)) for _ in range(2)]
        apis = [stack.enter_context(Api(node.url)) for node in nodes]
        run_state_machine_as_test(lambda: Model(apis), settings=settings(max_examples=10, stateful_step_count=30))
