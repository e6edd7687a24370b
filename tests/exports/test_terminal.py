import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import uuid

import pytest
from rich.cells import cell_len

from tests.harness import hostile
from tests.harness.api import Api, ok
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def piped(node, *words):
    done = subprocess.run([THOUGHTLINE, *words], env=node.env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode()


def on_terminal(node, *words, columns=60):
    ours, theirs = pty.openpty()
    environment = {**node.env, "TERM": "xterm", "COLUMNS": str(columns), "NO_COLOR": ""}
    with subprocess.Popen([THOUGHTLINE, *words], env=environment, stdout=theirs), os.fdopen(ours, "rb") as screen:
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := screen.read1():
                output += chunk
    return output.decode().replace("\r\n", "\n")


@contextlib.contextmanager
def tailing(node, *words):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([THOUGHTLINE, "tail", *words], env=node.env, text=True, **pipes) as process:
        try:
            assert "Waiting" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def test_show_draws_each_branch_under_the_step_that_it_grew_from(api, node):
    session = api.start("Why is it slow?")
    api.add(session, "Two lines\nof text.")
    api.add(session, "Maybe a cache.", branchId="cache", branchFromThought=1)
    api.add(session, "One for each user.", branchId="per-user", branchFromThought=2)
    api.add(session, "Or a shared one.", branchId="cache")
    api.add(session, "Therefore batch.", revisesThought=2, nextThoughtNeeded=False)
    assert piped(node, "show", session).splitlines() == [
        "Why is it slow?",
        f"{session} · completed · 6 steps",
        "",
        "● 1 question",
        "│ Why is it slow?",
        "├─╮ cache",
        "│ ● 3 hypothesis",
        "│ │ Maybe a cache.",
        "│ ● 5 analysis",
        "│   Or a shared one.",
        "● 2 analysis",
        "│ Two lines",
        "│ of text.",
        "├─╮ per-user",
        "│ ● 4 analysis",
        "│   One for each user.",
        "● 6 conclusion  ↺ revises step 2",
        "  Therefore batch.",
    ]


def test_show_prints_the_same_exports_as_the_service(api, node):
    name = str(uuid.uuid4())
    session = api.start(sessionId=name)
    assert (
        piped(node, "show", name, "--format", "mermaid")
        == api.get(f"/api/sessions/{session}/export?format=mermaid").text
    )
    assert json.loads(piped(node, "show", session, "--json"))["thoughts"] == api.thoughts(session)


def test_a_terminal_gets_colour_and_lines_that_fit(api, node):
    words = "缓存在重启之后仍然返回旧的数据" * 5 + " and some words" * 10
    session = api.start("Short.")
    api.add(session, words)
    shown = on_terminal(node, "show", session)
    lines = COLOUR.sub("", shown).splitlines()
    assert COLOUR.search(shown)
    assert max(map(cell_len, lines)) <= 60
    assert "".join(lines[6:]).replace(" ", "") == words.replace(" ", "")


def test_a_terminal_lays_out_lists_code_and_tables_and_a_pipe_gets_the_source(api, node):
    text = """## Plan
1. **Measure** `x**2 -> y` on the staging copy of the database first
   - <b>twice</b>

```sh
psql   --command 'EXPLAIN ANALYZE SELECT 1' staging
```
| 表 | Rows |
|---|--:|
| orders | 7 |"""
    session = api.start("Short.")
    api.add(session, text)
    shown = on_terminal(node, "show", session, columns=44)
    assert [line[2:].rstrip() for line in COLOUR.sub("", shown).splitlines()[-11:]] == [
        "Plan",
        "1. Measure x**2 -> y on the staging copy",
        "   of the database first",
        "   - <b>twice</b>",
        "",
        "  sh",
        "  psql   --command 'EXPLAIN ANALYZE SELECT",
        "   1' staging",
        "表      Rows",
        "──────  ────",
        "orders     7",
    ]
    assert "\x1b[1mMeasure" in shown
    assert [line[2:] for line in piped(node, "show", session).splitlines()[-10:]] == text.splitlines()


@pytest.mark.parametrize("command", ["sessions", "show {}", "show {} --json", "show {} --format markdown"])
def test_no_escape_in_a_thought_title_or_branch_reaches_the_terminal(api, node, command):
    session = api.start("\x1b[5m\x1b]0;title\x07\x9b2J", branchId="\x1b[2J\x9b")
    for text in hostile.TEXTS:
        api.add(session, text)
    shown = on_terminal(node, *command.format(session).split(), columns=200)
    assert "\x1b[5m" not in shown
    assert "0;title" in shown
    assert not CONTROL.search(COLOUR.sub("", shown))


def test_sessions_searches_filters_and_limits(api, node):
    word = uuid.uuid4().hex
    done, first, second = api.start(f"Done {word}", nextThoughtNeeded=False), api.start(word), api.start(word)
    rows = [line.split()[:3] for line in piped(node, "sessions", word).splitlines()]
    assert rows == [
        ["ID", "STATUS", "STEPS"],
        [second, "active", "1"],
        [first, "active", "1"],
        [done, "completed", "1"],
    ]
    listed = json.loads(piped(node, "sessions", word, "--status", "active", "-n", "1", "--json"))
    assert [each["id"] for each in listed["sessions"]] == [second]


def test_sessions_shows_the_project_labels_findings_and_match_of_each(api, node):
    word, first = uuid.uuid4().hex, {"thought": "Count the boxes.", "labels": {"ticket": "7"}}
    session = ok(api.post("/api/sessions?scope=depot", json=first))["sessionId"]
    api.add(session, f"In **{word}**, 12 * 4 = 46.")
    facts, match = "in depot · 1 finding · ticket:7", f"step 2: In {word}, 12 * 4 = 46."
    assert piped(node, "sessions", word).splitlines()[1].endswith(f"  Count the boxes.\t{facts}\t{match}")
    lines = COLOUR.sub("", on_terminal(node, "sessions", word, columns=80)).splitlines()
    assert lines[2:] == ["  Count the boxes.", f"  {facts}", f"  {match}"]
    assert piped(node, "show", session).splitlines()[1].endswith(facts)


@pytest.mark.parametrize("command", ["show", "tail"])
def test_an_unknown_session_gets_a_message(node, command):
    done = subprocess.run([THOUGHTLINE, command, f"tl_{'0' * 32}"], env=node.env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Session not found" in done.stderr


def test_tail_starts_with_a_sessions_latest_thoughts_and_ends_with_its_deletion(api, node):
    session = api.start("one")
    api.add(session, "two")
    with tailing(node, session, "-n", "1", "--json") as process:
        api.start("Someone else's.")
        api.add(session, "three", nextThoughtNeeded=False)
        events = [json.loads(process.stdout.readline()) for _ in range(3)]
        assert [each.get("thought", each["event"]) for each in events] == ["two", "three", "sessionCompleted"]
        ok(api.delete(f"/api/sessions/{session}"))
        assert json.loads(process.stdout.read()) == {"event": "sessionDeleted", "sessionId": session}
        assert process.wait() == 0


def test_tail_outlives_a_restart_of_redis_and_stops_quietly(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api, tailing(node) as process:
        own_redis.restart()
        session = api.start("After \x1b[2J the restart.", branchId="side")
        assert process.stdout.readline().endswith(f"{session}  1 analysis  on side\n")
        assert process.stdout.readline() == "  After ␛[2J the restart.\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
