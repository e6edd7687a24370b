"""The servers in `baselines/`, each on the core where Thoughtline runs."""

import sys
from pathlib import Path

from benchmarks.rig.service import SERVER_CPU
from tests.harness.programs import ROOT, debian, node, npm
from tests.harness.servers import Server, free_port

FOLDER = ROOT / "benchmarks" / "baselines"
NCHAN_MODULE = Path("/usr/lib/nginx/modules/ngx_nchan_module.so")


def node_server(mode: str) -> Server:
    npm(FOLDER)
    port = free_port()
    command = [node(), FOLDER / "node_baseline.js", mode, port]
    return Server(command, port, {"NODE_ENV": "production"}, SERVER_CPU)


def empty_uvicorn() -> Server:
    port = free_port()
    return Server([sys.executable, FOLDER / "empty_uvicorn.py", port], port, cpu=SERVER_CPU)


def python_sdk_server(redis_url: str) -> Server:
    port = free_port()
    return Server([sys.executable, FOLDER / "python_sdk_baseline.py", port, redis_url], port, cpu=SERVER_CPU)


def official_stdio_command() -> list[Path]:
    return [node(), npm(FOLDER) / "@modelcontextprotocol" / "server-sequential-thinking" / "dist" / "index.js"]


def nchan() -> Server:
    port = free_port()
    server = Server([debian("nginx"), "-e", "stderr", "-p", ".", "-c", "nchan.conf"], port, cpu=SERVER_CPU)
    (server.folder / "nchan.conf").write_text((FOLDER / "nchan.conf").read_text().replace("PORT", str(port)))
    return server
