"""What a person keeps private, tried by every operation and stream of those in the same tenant.

The same calls go to two tenants, which differ only in that Ada has written to one. If any answer differs by more than
its ids and times, the caller has learnt something of hers, if only that it exists.
"""

import contextlib
import re
import secrets
import sys
from pathlib import Path

import pytest

from tests.access.conftest import OPERATOR_KEY
from tests.harness import sweep
from tests.harness.api import Api, ok
from tests.harness.servers import Node, wait_until
from thoughtline.http.route import Access

SECRET = "okapi-secret"
NAME = "plan"
CALLERS = {"a teammate": {"person": "bob"}, "a key with no person": {}}

_VARYING = re.compile(
    "|".join(
        (
            r"[0-9a-f]{16,}",  # Ids.
            r"\d{4}-\d\d-\d\d[T ][\d:.]+",
            r"\b\d{13,}\b",  # Times, and cursors made of them.
            r"team-\w+",
            r'"lastEventId":"[\w-]+',  # It counts all of a tenant's events, as docs/security.md says.
            r'(ticket|uptime|requestsThisMinute|openStreams|\w*_ms|\w*score|activation)\\?":"?[\w.+-]+',
        )
    )
)


class Team:
    """A new tenant on a node, in which Ada has a key."""

    def __init__(self, stack, url):
        self._stack, self._url = stack, url
        self._keys = f"/api/admin/tenants/team-{secrets.token_hex(4)}/keys"
        self.ops = stack.enter_context(Api(url, OPERATOR_KEY))
        self.ada = self.join(person="ada")

    def join(self, **options):
        api = self._stack.enter_context(Api(self._url, ok(self.ops.post(self._keys, json=options))["key"]))
        api.revoke = lambda: ok(self.ops.delete(f"{self._keys}/{api.headers['authorization'].split('_')[1]}"))
        return api

    def adas_view(self, held):
        """All that is hers. What a key with no person writes is shared, so her lists may show that as well."""
        sessions = ok(self.ada.get("/api/sessions", params={"author": "ada"}))["sessions"]
        exports = [self.ada.get(f"/api/sessions/{row['id']}/export").text for row in sessions]
        listed = [ok(self.ada.get(f"/api/scopes/{scope}/memories"))["memories"] for scope in (NAME, "default")]
        memories = [memory for page in listed for memory in page if SECRET in memory["content"]]
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        pong = self.ada.post("/mcp", json=ping, headers={"mcp-session-id": held.connection})
        return sessions, exports, memories, pong.status_code


def leaks_by_calls(url, options):
    """Yields each call that shows or changes something of Ada's."""
    with contextlib.ExitStack() as stack:
        team, twin = Team(stack, url), Team(stack, url)
        held = sweep.stock(team.ada, NAME, SECRET)
        before = team.adas_view(held)
        answers = (sweep.answers(each.join(**options), sweep.calls(held)) for each in (team, twin))
        for (call, *answer), (_, *without_ada) in zip(*answers, strict=True):
            got, expected = (_VARYING.sub("", "{} {}".format(*each)) for each in (answer, without_ada))
            if got != expected or got.startswith("5") or SECRET in got:
                near = max(0, next((at for at, same in enumerate(map(str.__eq__, got, expected)) if not same), 0) - 60)
                yield f"{call}\n  got {answer[0]} …{got[near:][:200]}\n  and without Ada …{expected[near:][:200]}"
        if team.adas_view(held) != before:
            yield "Ada's data has changed"


def leaks_by_streams(url, options):
    """Yields each stream that tells of what Ada wrote, before it was opened or since."""
    with contextlib.ExitStack() as stack:
        team = Team(stack, url)
        held, reader = sweep.stock(team.ada, NAME, SECRET), team.join(**options)
        streams = sweep.open_streams(stack, reader, held)
        ticket = ok(reader.post("/api/tickets"))["ticket"]
        by_ticket = stack.enter_context(Api(url)).events("/api/mcp/sse", "0-0", ticket=ticket, include="thought")
        streams.append(("A ticket", stack.enter_context(by_ticket).response))
        assert len(streams) >= 8

        team.ada.add(held.session, f"{SECRET} again")
        ok(team.ada.patch(f"/api/sessions/{held.session}", json={"title": SECRET}))
        ok(team.ada.delete(f"/api/sessions/{held.session}"))
        team.ada.start(SECRET, sessionId=NAME)
        reader.revoke()  # Which ends the streams, so that they can be read whole.
        for call, response in streams:
            text = response.read().decode()
            if re.search(rf'{SECRET}|"sessionId"|resources/updated|list_changed', text):
                yield f"{call}\n  got {text}"


@pytest.mark.parametrize("caller", CALLERS)
@pytest.mark.parametrize("leaks", [leaks_by_calls, leaks_by_streams])
def test_nobody_else_in_a_tenant_learns_of_what_is_private(nodes, leaks, caller):
    found = list(leaks(nodes[0].url, CALLERS[caller]))
    assert not found, "\n".join(found[:5])


def test_an_operator_reads_no_thought_or_memory(nodes):
    with contextlib.ExitStack() as stack:
        team = Team(stack, nodes[0].url)
        held = sweep.stock(team.ada, NAME, SECRET)
        before = team.adas_view(held)
        # Erasing, and making keys, are an operator's job.
        calls = [
            call for call in sweep.calls(held) if call.route.access is not Access.OPERATOR or call.route.method == "GET"
        ]
        for call, status, text in sweep.answers(team.ops, calls):
            assert status == 403 or call.route.access in (Access.OPEN, Access.OPERATOR), call
            assert status < 500, call
            assert not re.search(f'{SECRET}|"{NAME}"', text), call
            assert not re.search(f"{held.session}|{held.memory}", text) or call.path == "/api/admin/audit", call
        assert team.adas_view(held) == before


@pytest.mark.parametrize(
    ("filter", "leaks"),
    [("session", leaks_by_calls), ("count", leaks_by_calls), ("memory", leaks_by_calls), ("feed", leaks_by_streams)],
)
def test_the_sweep_fails_when_one_filter_is_taken_out(store, filter, leaks):
    node = Node(store.url, THOUGHTLINE_OPERATOR_KEYS=f"ops:{OPERATOR_KEY}")
    node.command[:1] = [sys.executable, str(Path(__file__).with_name("without_filter.py")), filter]
    with node, contextlib.closing(leaks(node.url, CALLERS["a teammate"])) as found:
        assert re.search("got [^5]", next(found, ""))


def test_a_key_with_no_person_cannot_ask_again_for_an_admins_answer(connect, make_key):
    path = f"/api/sessions/{connect(make_key(person='ada')).start(SECRET)}"
    request = {"json": {"labels": {"checked": "yes"}}, "headers": {"idempotency-key": "1"}}
    assert SECRET in connect(make_key(admin=True)).patch(path, **request).text
    assert connect(make_key()).patch(path, **request).status_code == 404


def test_an_admin_and_a_tenant_that_shares_see_it_all(nodes):
    with contextlib.ExitStack() as stack:
        team = Team(stack, nodes[0].url)
        held = sweep.stock(team.ada, NAME, SECRET)
        admin, bob, path = team.join(admin=True), team.join(person="bob"), f"/api/sessions/{held.session}"
        with Api(nodes[1].url) as browser:
            ticket = ok(admin.post("/api/tickets"))["ticket"]
            with browser.events(f"{path}/thoughts/stream", ticket=ticket) as events:
                assert SECRET in next(events)["content"]

        ok(team.ops.patch(f"/api/admin/tenants/{held.tenant}", json={"shared": True}))
        wait_until(lambda: bob.get(path).status_code == 200, "the tenant to share", timeout=5)
        with bob.events("/api/mcp/sse") as events:
            ok(team.ops.patch(f"/api/admin/tenants/{held.tenant}", json={"shared": False}))
            assert list(events) == []
        assert bob.get(path).status_code == 404
