"""Each operation once: its name, arguments, handler and description. Every transport serves this one table."""

from typing import Any

from thoughtline.errors import Code, Failure
from thoughtline.tools import memory, reading, reasoning, thinking
from thoughtline.tools.tool import Tool

TOOLS: tuple[Tool[Any, Any], ...] = (*thinking.TOOLS, *reading.TOOLS, *memory.TOOLS, *reasoning.TOOLS)

BY_NAME = {name: tool for tool in TOOLS for name in tool.names}

CORE = ("sequential_thinking", "get_session_summary", "list_thinking_sessions", "remember", "recall", "forget")
"""What a coding agent needs, in fewer characters than the official server's one tool."""

GROUPS = {"core": [BY_NAME[name] for name in CORE]} | {
    group: [tool for tool in TOOLS if tool.group == group] for group in (tool.group for tool in TOOLS)
}

TITLES = {
    "sequential_thinking": "Think in steps",
    "switch_thinking_branch": "Switch branch",
    "complete_thinking_session": "Complete a session",
    "reset_thinking_session": "Start a new session",
    "get_thought_sequence": "Read thoughts",
    "get_thought_branch": "Read a branch",
    "get_session_summary": "Sum up a session",
    "list_thinking_sessions": "Find sessions",
    "remember": "Remember",
    "recall": "Recall",
    "forget": "Forget",
    "analyze_reasoning": "Check reasoning",
    "think": "Frame a problem",
}
"""For people, in a client's list of tools and its requests for permission."""


def select(wanted: str | None) -> dict[str, Tool[Any, Any]]:
    """The tools to list for a comma-separated choice of names and groups, each under the name that was asked for."""
    chosen: dict[str, Tool[Any, Any]] = {}
    for word in (wanted or "").lower().replace(",", " ").split():
        group = {tool.name: tool for tool in GROUPS.get(word, ())}
        if not group and word not in BY_NAME:
            choices = ", ".join([*GROUPS, *BY_NAME])
            raise Failure(Code.INVALID_INPUT, f"tools has no {word!r}. Choose from: {choices}.", field="tools")
        for name, tool in (group or {word: BY_NAME[word]}).items():
            if tool not in chosen.values():
                chosen[name] = tool
    return chosen or {tool.name: tool for tool in TOOLS}
