import json
import shutil
import subprocess

import pytest
import redis

from tests.harness.programs import ROOT, conda
from tests.harness.servers import Server, free_port

pytestmark = pytest.mark.system


def config(folder, dotenv):
    """From a copy, so that the developer's own deploy/.env plays no part."""
    shutil.copy(ROOT / "deploy" / "compose.yaml", folder)
    (folder / ".env").write_text(dotenv)
    command = [conda("docker-compose", "docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def test_compose_accepts_the_file_and_publishes_only_the_proxy_on_loopback(tmp_path):
    result = config(tmp_path, "REDIS_PASSWORD=secret\nTHOUGHTLINE_SESSION_TTL=0\n")
    assert (result.returncode, result.stderr) == (0, "")
    services = json.loads(result.stdout)["services"]
    published = {name: port["host_ip"] for name, service in services.items() for port in service.get("ports", [])}
    assert published == {"proxy": "127.0.0.1"}
    for name in ("node-1", "node-2"):
        assert f"server {name} {name}:3000" in (ROOT / "deploy" / "haproxy.cfg").read_text()
        assert services[name]["environment"]["THOUGHTLINE_SESSION_TTL"] == "0"


def test_compose_asks_for_a_redis_password(tmp_path):
    result = config(tmp_path, "")
    assert result.returncode != 0
    assert "REDIS_PASSWORD" in result.stderr


def test_its_redis_starts_with_the_password_and_keeps_every_write(tmp_path):
    options = json.loads(config(tmp_path, "REDIS_PASSWORD=a/b+c=\n").stdout)["services"]["redis"]["command"]
    port = free_port()
    command = [conda("redis-server=8", "redis-server"), *options, "--port", port, "--bind", "127.0.0.1"]
    with Server(command, port), redis.Redis("127.0.0.1", port, password="a/b+c=") as client:
        wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        assert client.config_get(*wanted) == wanted
