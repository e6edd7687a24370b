"""Reads the event that an editor sends to a hook, and writes the answer. Only Cursor's answer has a form of its own.

A chat loses the id of its session when it is compacted. So each thought's result is noted here under the chat's id, in
a file that holds nothing but the session's id.
"""

import contextlib
import hashlib
import json
import re
import time
from pathlib import Path
from typing import Any

import platformdirs

KEPT_SECONDS = 30 * 86_400

_SESSION_ID = re.compile(r'sessionId\\*"\s*:\s*\\*"(tl_[0-9a-f]{32})')


class Event:
    def __init__(self, sent: bytes) -> None:
        self._fields: dict[str, Any] = json.loads(sent.strip() or b"{}")
        self.folder: str = self._fields.get("cwd") or next(iter(self._fields.get("workspace_roots") or ()), ".")
        self.is_tool_result = "tool_response" in self._fields
        chat = self._fields.get("session_id")
        chats = platformdirs.user_state_path("thoughtline") / "chats"
        self._note = chats / hashlib.sha256(str(chat).encode()).hexdigest()[:32] if chat else None

    def note_session(self) -> None:
        """Notes the session in a tool's result. A sub-agent's is skipped, since its events carry the chat's id too."""
        found = _SESSION_ID.search(json.dumps(self._fields["tool_response"]))
        if found and self._note and not self._fields.get("agent_id"):
            if not self._note.exists():
                self._note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                _prune(self._note.parent)
            self._note.write_text(found[1])

    def session(self) -> str | None:
        """The session that this chat last wrote to, unless the chat has been cleared since."""
        if self._note and self._note.exists() and self._fields.get("source") != "clear":
            return self._note.read_text() or None
        return None

    def answer(self, context: str) -> str:
        if self._fields.get("hook_event_name") == "sessionStart":
            return json.dumps({"additional_context": context})
        return json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": context}})


def _prune(chats: Path) -> None:
    for note in chats.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if note.stat().st_mtime < time.time() - KEPT_SECONDS:
                note.unlink()
