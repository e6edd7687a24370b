import pytest

from tests.dashboard.texts import ARABIC, CHINESE
from tests.harness import hostile
from thoughtline.exports.mermaid import LABEL_CHARACTERS
from thoughtline.exports.structure import plain
from thoughtline.exports.wording import visible

pytestmark = pytest.mark.system

DRAW = """async (chart) => {
  await mermaid.parse(chart);
  document.body.innerHTML = (await mermaid.render("chart", chart)).svg;
  const nodes = [...document.querySelectorAll(".node")].map((node) => node.textContent.replace(/[\\s\\u2060]/g, ""));
  return { nodes, edges: document.querySelectorAll(".flowchart-link").length };
}"""


def unspaced(text):
    """Mermaid breaks lines where it likes."""
    return "".join(text.split())


@pytest.fixture(params=["mermaid", "mermaid-11"])
def chart_of(request, page, packages, api):
    page.add_script_tag(path=packages / request.param / "dist/mermaid.min.js")
    return lambda session: api.get(f"/api/sessions/{session}/export?format=mermaid").text


def test_mermaid_draws_hostile_text_as_it_was_written(page, api, chart_of):
    session = api.start("The start.")
    texts = [text[start : start + LABEL_CHARACTERS] for text in hostile.TEXTS for start in (0, 20)]
    for number, text in enumerate(texts):
        api.add(session, text, branchId=f"{number} {text[:90]}", branchFromThought=1, revisesThought=1)
    drawn = page.evaluate(DRAW, chart_of(session))
    assert drawn["edges"] == 2 * len(texts)
    assert drawn["nodes"][1:] == [
        unspaced(visible(f"{each['step']} · {each['thoughtType']} · {each['branch']} {plain(each['thought'])}"))
        for each in api.thoughts(session)[1:]
    ]


def test_mermaid_draws_the_words_of_markdown_without_its_marks(page, api, chart_of):
    session = api.start("## Plan\n**Measure** `x**2` first.")
    for text in (CHINESE, ARABIC):
        api.add(session, text)
    english, chinese, arabic = page.evaluate(DRAW, chart_of(session))["nodes"]
    assert english.endswith(unspaced("Plan Measure x**2 first."))
    assert "1.现象：导出超过" in chinese
    assert unspaced("- قياس زمن الدالة send_invoice(order)") in arabic


def test_mermaid_draws_an_empty_session(page, api, chart_of):
    session = api.tool("reset_thinking_session")["sessionId"]
    assert page.evaluate(DRAW, chart_of(session))["nodes"] == [unspaced("No thoughts yet")]


@pytest.mark.parametrize(("filler", "count"), [("", 300), ("<>" * 50, 110)], ids=["edges", "characters"])
def test_a_session_past_mermaids_limits_is_drawn_as_far_as_they_allow(page, api, chart_of, filler, count):
    session = api.start()
    for number in range(2, count + 1):
        api.add(session, f"{number} {filler}", revisesThought=number - 1)
    *steps, notice = page.evaluate(DRAW, chart_of(session))["nodes"]
    assert len(steps) > 50
    assert notice.startswith(unspaced(f"{count - len(steps)} more steps"))
