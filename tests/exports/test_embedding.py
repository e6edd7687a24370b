"""A thought's Markdown inside the export, as a CommonMark renderer with raw HTML and tables reads it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from examples import slow_checkout
from tests.harness import hostile
from thoughtline.exports.embedding import embed
from thoughtline.exports.structure import LONGEST
from thoughtline.exports.wording import visible

RENDERER = MarkdownIt("gfm-like", {"linkify": False})
PIECES = [
    *("\n", "\n\n", " ", "  ", "    ", "\t", "- ", "1. ", "2. ", "> ", "# ", "|", "|-|", "-|-", "---", "===", "-"),
    *("`", "`", "``", "```", "~~~", "\\", "a", "<img src=x>", "<img src=x>", "<!--", "<1", "@a.b>", "![a](http://b)"),
    *("[a]", "](", "](http://b", ")", ' "', '")', ": ", "[a](javascript:b)", "http://a"),
]  # fmt: skip


def rendered(text):
    return RENDERER.render(embed(text)).replace("\n<", "<").strip()


def assert_harmless(text):
    blocks = RENDERER.parse(f"## Step 1\n\n{embed(visible(text))}\n\n## Step 2\n", env := {})
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert not {token.type for token in tokens} & {"html_block", "html_inline", "image"}
    assert all(re.match("https?://|mailto:", token.attrs["href"]) for token in tokens if token.type == "link_open")
    assert [token.level for token in tokens if token.type == "heading_open" and token.tag < "h3"] == [0, 0]
    assert blocks[-2].content == "Step 2"
    assert not env.get("references")


@pytest.mark.parametrize("text", [text for text, _ in slow_checkout.THOUGHTS])
def test_ordinary_markdown_renders_as_it_would_alone(text):
    assert RENDERER.render(embed(text)) == RENDERER.render(text)


@pytest.mark.parametrize(
    ("text", "page"),
    [
        ("one\ntwo", "<p>one<br />\ntwo</p>"),
        ("# Plan\n###### Detail", "<h3>Plan</h3><h6>Detail</h6>"),
        ("Done\n---", "<p>Done</p><hr />"),
        ("List<T> or `List<T>`, &amp; a < b", "<p>List&lt;T&gt; or <code>List&lt;T&gt;</code>, &amp;amp; a &lt; b</p>"),
        ("__init__ has 2*3*4 and x**2 + y**2", "<p>__init__ has 2*3*4 and x**2 + y**2</p>"),
        (r"\\host\d+\. \<b> \*", r"<p>\\host\d+\. \&lt;b&gt; *</p>"),
        ("[limit]: 100", "<p>[limit]: 100</p>"),
        ("![a](https://b.c/d) [e](f.py)", '<p>!<a href="https://b.c/d">a</a> [e](f.py)</p>'),
        ("See:\n\n    f<T>($x)\n\nDone", "<p>See:</p><pre><code>f&lt;T&gt;($x)</code></pre><p>Done</p>"),
        ("1. Run\n   ```sh\n   a <b>", '<ol><li>Run<pre><code class="language-sh">a &lt;b&gt;</code></pre></li></ol>'),
    ],
)
def test_text_that_markdown_would_lose_or_misread_is_kept(text, page):
    assert rendered(text) == page


def test_a_very_long_thought_goes_into_one_fence():
    (block,) = RENDERER.parse(embed(text := "- ```\n" * LONGEST))
    assert (block.type, block.content) == ("fence", text)


@pytest.mark.parametrize("text", hostile.TEXTS)
def test_hostile_text_does_nothing(text):
    assert_harmless(text)


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), min_size=4, max_size=24).map("".join))
def test_no_mix_of_marks_makes_html_or_an_image_or_reaches_the_next_step(text):
    assert_harmless(text)
