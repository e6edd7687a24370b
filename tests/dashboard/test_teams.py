"""Projects, labels, people and sharing."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.dashboard.pages import bar, sign_in, thoughts, titles
from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, Redis

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def team():
    with Redis() as redis:
        keys = {name: Operator(redis.url).key("acme", "--person", name) for name in ("ada", "grace")}
        with Node(redis.url) as node, Api(node.url, keys["ada"]) as ada, Api(node.url, keys["grace"]) as grace:
            yield SimpleNamespace(url=node.url, keys=keys, ada=ada, grace=grace)


def enter(page, team, name, place):
    page.goto(f"{team.url}/#/{place}")
    sign_in(page, team.keys[name])
    expect(bar(page)).to_have_text("Live")


def start(api, scope, thought, **fields):
    return ok(api.post(f"/api/sessions?scope={scope}", json={"thought": thought, **fields}))["sessionId"]


def share(api, session, is_shared=True):
    ok(api.patch(f"/api/sessions/{session}", json={"shared": is_shared}))


def test_the_list_is_filtered_by_project_label_author_and_findings_which_stand_in_the_address(page, team):
    start(team.ada, "blog", "Another project.", labels={"ticket": "7"})
    start(team.ada, "shop", "Another ticket.", labels={"ticket": "8"})
    share(team.grace, start(team.grace, "shop", "Another author.", labels={"ticket": "7"}))
    start(team.ada, "shop", "No finding.", labels={"ticket": "7"})
    start(team.ada, "shop", "So 12 * 4 = 46.", labels={"ticket": "7"}, title="All of them")
    expected = ["All of them", "No finding.", "Another author.", "Another ticket."]
    enter(page, team, "ada", "sessions")
    expect(page.locator(".who")).to_have_attribute("title", "Signed in: ada, acme")

    page.get_by_label("Project", exact=True).select_option("shop")
    expect(titles(page)).to_have_text(expected)
    page.get_by_role("button", name="More filters").click()
    for count, (field, text) in zip((3, 2), [("Label", "ticket: 7"), ("Author", "ada")], strict=True):
        page.get_by_label(field, exact=True).fill(text)
        page.keyboard.press("Enter")
        expect(titles(page)).to_have_text(expected[:count])
    page.get_by_label("Only with findings").check()
    expect(titles(page)).to_have_text(expected[:1])

    page.reload()
    page.get_by_role("button", name="by ada").click()
    page.get_by_role("button", name="with findings").click()
    expect(titles(page)).to_have_text(expected[:3])


def test_a_session_is_renamed_labelled_and_shared(page, team):
    session = start(team.ada, "edits", "Why is it slow?", labels={"old": "label"})
    enter(page, team, "ada", f"sessions/{session}")
    expect(page.locator(".heading")).to_contain_text("private")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Title").fill("The slow report")
    page.get_by_label("Labels").fill("ticket")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Write it as key:value")
    page.get_by_label("Labels").fill("ticket: PAY-7\n\nurl:https://example.com/7\n团队：支付")
    page.get_by_label("Let everyone in acme read it").check()
    page.get_by_role("button", name="Save").click()
    expect(titles(page).first).to_have_text("The slow report")
    expect(page.locator(".heading")).to_contain_text("shared")
    assert team.grace.summary(session)["labels"] == {"ticket": "PAY-7", "url": "https://example.com/7", "团队": "支付"}

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Title").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Why is it slow?")
    page.get_by_label("Summary").get_by_role("button", name="ticket:PAY-7").click()
    expect(titles(page)).to_have_text(["Why is it slow?"])


def test_a_teammate_may_only_read_a_session_and_only_while_it_is_shared(page, team):
    session = start(team.ada, "plans", "A plan of Ada's.")
    enter(page, team, "grace", f"sessions/{session}?scope=plans")
    expect(page.get_by_role("heading", level=1)).to_have_text("No such session")
    share(team.ada, session)
    expect(thoughts(page)).to_have_text(["A plan of Ada's."])
    expect(page.locator(".heading > .buttons > button")).to_have_text(["Export"])
    share(team.ada, session, False)
    expect(page.get_by_text("A plan of Ada's.")).to_have_count(0)


def test_a_memory_is_shared_and_a_teammate_may_only_read_it(page, team):
    team.grace.tool("remember", content="Deploys stop on Fridays.", scope="notes", shared=True)
    team.ada.tool("remember", content="The staging password is in the vault.", scope="notes")
    enter(page, team, "ada", "memories/notes")
    expect(page.locator(".memory").last).to_contain_text("by grace")
    assert page.locator(".memory").last.get_by_role("button").count() == 0
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Let everyone in acme recall it").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".memory").first).to_contain_text("shared")
    assert len(ok(team.grace.get("/api/scopes/notes"))["memories"]) == 2
