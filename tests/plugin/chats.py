"""Installs the plugin into the real Claude Code, holds some chats, and prints what the model was sent.

It must run in a network namespace of its own, where Claude Code can reach nothing but the scripted model.
Arguments: `local` or `remote`, an empty folder, a marketplace, Claude Code's program and Redis's.
"""

import contextlib
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
import uuid
from pathlib import Path

from tests.harness.mcp_projects import repository
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node, Redis
from tests.plugin.model import TOOL, Model

KEY = "k" * 24
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
# The hook's limit of two seconds is tested by itself. Here it would only fail the test on a busy machine.
PATIENT = (
    f"#!{THOUGHTLINE.with_name('python')}\nfrom thoughtline.cli import brief, main\nbrief.HOOK_SECONDS = 60\nmain()\n"
)


def thoughts(*texts, finished=False):
    return [
        (
            "sequential_thinking",
            {
                "thought": text,
                "thoughtNumber": number,
                "totalThoughts": len(texts),
                "nextThoughtNeeded": not (finished and number == len(texts)),
            },
        )
        for number, text in enumerate(texts, 1)
    ]


def main(kind, folder, marketplace, program, redis_server):
    assert Path("/proc/self/ns/net").stat().st_ino != int(os.environ["OUTER_NETWORK"])
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    for name in ("home", "bin"):
        (folder / name).mkdir()
    (folder / "bin" / "thoughtline").write_text(PATIENT)
    (folder / "bin" / "thoughtline").chmod(0o755)
    (folder / "bin" / "redis-server").symlink_to(redis_server)

    with contextlib.ExitStack() as stack:
        model = stack.enter_context(Model())
        threading.Thread(target=model.serve_forever, daemon=True).start()
        env = {
            "HOME": str(folder / "home"),
            "PATH": f"{folder / 'bin'}:/usr/bin:/bin",
            "ANTHROPIC_API_KEY": "made-up",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{model.server_port}",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        settings = {"THOUGHTLINE_EMBEDDING_MODEL": "off"}
        if kind == "remote":
            node = stack.enter_context(Node(stack.enter_context(Redis()).url, THOUGHTLINE_API_KEYS=f"team:{KEY}"))
            settings = {"THOUGHTLINE_URL": node.url, "THOUGHTLINE_KEY": KEY}
        shop, other = (
            repository(folder / owner / "shop", f"git@example.com:{owner}/shop") for owner in ("acme", "other")
        )
        for project in (shop, other):
            (project / ".claude").mkdir()
            (project / ".claude" / "settings.json").write_text(json.dumps({"env": settings}))

        def claude(*arguments, cwd=shop):
            command = [program, *map(str, arguments)]
            done = subprocess.run(command, cwd=cwd, env=env, input="", capture_output=True, text=True, timeout=120)
            assert done.returncode == 0, done.stdout + done.stderr

        def say(text, *flags, calls=(), cwd=shop):
            """Gives the last request of the turn."""
            model.calls, model.requests = list(calls), []
            claude("-p", text, *flags, "--allowedTools", TOOL.removesuffix("__"), cwd=cwd)
            assert not model.calls
            return model.requests[-1]

        claude("plugin", "validate", "--strict", marketplace / "plugin")
        claude("plugin", "marketplace", "add", marketplace)
        claude("plugin", "install", "thoughtline@thoughtline")

        chat, seen = str(uuid.uuid4()), {}
        slow = thoughts("Why is checkout slow?", "The pool holds only five connections.")
        seen["first"] = say("Look into it.", "--session-id", chat, calls=slow)
        sizing = thoughts("How large must the cache be?", "So four gigabytes are enough.", finished=True)
        fact = ("remember", {"content": "Migrations never run on a Friday.", "type": "semantic"})
        seen["second"] = say("Size it.", calls=[fact, *sizing])
        say("/compact", "--resume", chat)
        seen["compacted"] = say("Go on.", "--resume", chat)
        seen["new"] = say("Hello.")
        seen["elsewhere"] = say("Hello.", cwd=other)
    print(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
