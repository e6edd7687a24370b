"""Texts that would act, instead of being shown, in a page, a Markdown or Mermaid renderer, or a terminal."""

TEXTS = (
    "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>",
    "</p></div><h1>big</h1> &amp; &#60;b&#62; <!-- gone --> {{7*7}} ${7*7}",
    "# Heading **bold** _slanted_ `code` ~~struck~~ [link](javascript:alert(1)) ![image](/x) $x^2$ \\*",
    "- item\n1. first\n2) second\n+ plus\n> quote\nunderlined\n===\n\n| a | b |\n|---|---|\n\n[ref]: /x\n---",
    "```\nout of the fence\n````\n# Heading\n    indented",
    'a"] --> evil["b #quot; #35; ; end |x| subgraph',
    '%%{init: {"theme": "dark"}}%% click s1 call alert() :::x @{ shape: circle }',
    "go in direction TB now, style a fill:#f00; classDef x fill:#0f0; fa:fa-car $$x$$ www.example.com ﬂ°°60¶ß",
    "`markdown string` accTitle: x\\n <br> end",
    "\x1b[2J\x1b]0;title\x07\x1b]8;;https://example.com\x1b\\link \x9b31m \r over \x08\x00 [bold red]rich[/] :smile:",
    "\u202egnp.exe 缓存 🤔 يجب قياس \u2028 next",
)
