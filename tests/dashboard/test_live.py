"""Whenever the bar says Live, all that is on the screen is current."""

import json
import signal
import uuid

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import bar, held, step, thoughts, titles, watch
from tests.harness.api import Api, ok
from tests.harness.proxy import Relay
from tests.harness.reviewer import ScriptedReviewer, finds
from tests.harness.servers import Node, wait_until

pytestmark = pytest.mark.system


def test_a_thought_posted_to_one_node_appears_on_the_page_of_another(page, node, other_api):
    title = f"Task {uuid.uuid4()}"
    page.goto(node.url)
    expect(page.locator(".connection")).to_have_text("Live")
    session = other_api.start(title)
    page.get_by_text(title).click()
    expect(page).to_have_url(f"{node.url}/#/sessions/{session}")
    expect(thoughts(page)).to_have_text([title])
    other_api.add(session, "Therefore done.", nextThoughtNeeded=False)
    expect(thoughts(page)).to_have_text([title, "Therefore done."])
    expect(page.locator(".conclusions .text")).to_have_text("Therefore done.")
    expect(page.get_by_role("link", name=title)).to_contain_text("completed2 steps")


def test_the_page_survives_a_restart_of_its_node_with_no_gap(page, redis, api):
    session = api.start("one")
    with Node(redis.url) as node:
        watch(page, node, session)
        expect(thoughts(page)).to_have_text(["one"])
        node.kill()
        expect(page.get_by_role("alert")).to_contain_text("The connection is lost")
        api.add(session, "two")
        api.start(title := f"Meanwhile {uuid.uuid4()}")
        node.start()
        api.add(session, "three")
        expect(thoughts(page)).to_have_text(["one", "two", "three"])
        expect(page.get_by_text(title)).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)


def test_the_page_reads_again_when_a_failover_has_rewritten_history(page, own_redis):
    with (
        Node(own_redis.url) as node,
        Node(own_redis.url) as writer,
        Api(writer.url) as api,
        own_redis.client() as redis,
    ):
        session = api.start("kept")
        replica = {key: redis.dump(key) for key in redis.scan_iter()}
        api.add(session, "lost")
        api.start("lost too")
        watch(page, node, session)
        expect(thoughts(page)).to_have_text(["kept", "lost"])
        expect(titles(page)).to_have_text(["lost too", "kept"])
        node.kill()
        with redis.pipeline() as rollback:
            rollback.flushall()
            for key, value in replica.items():
                rollback.restore(key, 0, value)
            rollback.execute()
        api.add(session, "instead")
        node.start()
        expect(thoughts(page)).to_have_text(["kept", "instead"])
        expect(titles(page)).to_have_text(["kept"])


def test_six_windows_stay_live_on_one_stream_and_outlast_the_one_that_holds_it(page, redis, api):
    session = api.start("one")
    with Node(redis.url) as node, Api(node.url) as own:
        windows = [page, *(page.context.new_page() for _ in range(5))]
        for window in windows:
            watch(window, node, session)
        api.add(session, "two")
        api.start(title := f"Another {uuid.uuid4()}")
        for window in windows:
            expect(thoughts(window)).to_have_text(["one", "two"])
            expect(window.get_by_text(title)).to_be_visible()
        wait_until(lambda: ok(own.get("/api/usage"))["openStreams"] == 1, "one stream")
        windows[-1].get_by_role("button", name="Export").click()
        with windows[-1].expect_download() as download:
            windows[-1].get_by_role("button", name="JSON").click()
        assert json.loads(download.value.path().read_text())["totalSteps"] == 2

        windows.pop(0).close()
        api.add(session, "three")
        for window in windows:
            expect(thoughts(window)).to_have_count(3)
            expect(bar(window)).to_have_text("Live")


def test_a_window_takes_over_from_one_that_has_frozen(page, node, api):
    watch(page, node, session := api.start("one"))
    watch(second := page.context.new_page(), node, session)
    debugger = page.context.new_cdp_session(page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    api.add(session, "two")
    expect(thoughts(second)).to_have_text(["one", "two"])
    debugger.send("Debugger.disable")
    expect(thoughts(page)).to_have_text(["one", "two"])


def test_a_reviewers_finding_appears_under_a_step_that_is_already_shown(page, redis):
    finding = {"kind": "risky_action", "step": 1, "quote": "surely unused", "message": "Check <b>who</b> reads it."}
    with ScriptedReviewer() as reviewer:
        reviewer.script = finds(finding)
        reviewer.may_answer.clear()
        env = {"THOUGHTLINE_REVIEWER_URL": reviewer.url, "THOUGHTLINE_REVIEWER_MODEL": "scripted"}
        with Node(redis.url, **env) as node, Api(node.url) as api:
            session = api.start("The folder is surely unused.")
            api.add(session, "So I delete it.", nextThoughtNeeded=False)
            watch(page, node, session)
            expect(thoughts(page)).to_have_count(2)
            reviewer.may_answer.set()
            shown = step(page, 1).locator(".finding")
            expect(shown).to_contain_text(f"risky action {finding['message']}")
            expect(shown).to_contain_text("By the reviewer model, on surely unused")
            expect(page.locator(".findings .text")).to_have_text(finding["message"])
            assert "(risky_action, by the reviewer model)" in api.get(f"/api/sessions/{session}/export").text


def test_a_name_is_awaited_and_then_followed(page, node, api):
    watch(page, node, name := f"task-{uuid.uuid4()}")
    expect(page.get_by_role("heading", level=1)).to_have_text("No such session")
    api.tool("sequential_thinking", thought="First task.", sessionId=name, nextThoughtNeeded=False)
    expect(thoughts(page)).to_have_text(["First task."])
    api.tool("sequential_thinking", thought="Second task.", sessionId=name)
    expect(thoughts(page)).to_have_text(["Second task."])


@pytest.mark.parametrize("status", [404, 500])
def test_a_proxys_error_neither_ends_the_connection_nor_outlasts_its_cause(page, node, api, status):
    session = api.start("one")
    with Relay(node.port) as relay:
        page.goto(f"http://127.0.0.1:{relay.port}/#/sessions/{session}")
        expect(thoughts(page)).to_have_text(["one"])
        page.route("**/api/**", lambda route: route.fulfill(status=status, body="<h1>Bad gateway</h1>"))
        relay.cut()
        expect(page.get_by_role("alert")).to_contain_text(f"status {status}")
        api.add(session, "two")
        page.unroute("**/api/**")
        expect(bar(page)).to_have_text("Live")
        assert thoughts(page).all_text_contents() == ["one", "two"]
        expect(page.get_by_role("alert")).to_have_count(0)


def test_the_bar_does_not_say_live_while_a_read_fails_or_hangs(page, node, api):
    watch(page, node, session := api.start("one"))
    summary = f"**/api/sessions/{session}"
    page.route(summary, lambda route: route.fulfill(status=404, body="No upstream"))
    api.add(session, "two")
    expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(bar(page)).to_have_text("Catching up")
    expect(thoughts(page)).to_have_text(["one"])
    page.unroute(summary)
    expect(bar(page)).to_have_text("Live")
    with held(page, summary):
        api.add(session, "three")
        expect(bar(page)).to_have_text("Catching up")
    expect(bar(page)).to_have_text("Live")
    assert thoughts(page).count() == 3


def test_a_service_that_hangs_in_silence_is_noticed_before_a_heartbeat_is_missed(page, redis, api):
    with Node(redis.url) as node:
        watch(page, node, api.start())
        node.process.send_signal(signal.SIGSTOP)
        try:
            expect(bar(page)).to_have_text("Catching up")  # A stream that had timed out would say "Connecting".
        finally:
            node.process.send_signal(signal.SIGCONT)
        expect(bar(page)).to_have_text("Live")
