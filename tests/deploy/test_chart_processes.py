"""The rendered chart's containers, run as local processes. Only addresses and paths are changed."""

import base64
import os
import re
import subprocess

import httpx2
import pytest
from redis import AuthenticationError, Redis

from tests.deploy import job
from tests.deploy.chart import pod, render
from tests.harness.programs import THOUGHTLINE, conda
from tests.harness.servers import Server, clean_environment, free_port, wait_until

pytestmark = pytest.mark.system


class Kubelet:
    """Gives a container its Secrets, variables and command, as Kubernetes would."""

    def __init__(self, objects, folder):
        self.objects = objects
        self.http, self.metrics, self.redis = free_port(), free_port(), free_port()
        self.local = {
            "thoughtline-redis:6379": f"127.0.0.1:{self.redis}",
            "thoughtline:80": f"127.0.0.1:{self.http}",
            "thoughtline-redis": "127.0.0.1",
            "::": "127.0.0.1",
            "3000": self.http,
            "9464": self.metrics,
            "6379": self.redis,
            "/etc/redis": folder,
            "/data": folder,
            "/backups": folder / "backups",
        }
        (folder / "backups").mkdir()
        config = objects["ConfigMap/thoughtline-redis"]["data"]["redis.conf"]
        (folder / "redis.conf").write_text(f"{self.localise(config)}\nbind 127.0.0.1\n")

    def localise(self, text):
        return re.sub("|".join(map(re.escape, self.local)), lambda found: str(self.local[found[0]]), text)

    def container(self, name):
        return pod(self.objects[name])["containers"][0]

    def secret(self, name, key):
        return base64.b64decode(self.objects[f"Secret/{name}"]["data"][key]).decode()

    def environment(self, container):
        programs = [THOUGHTLINE.parent, conda("redis-server=8", "redis-server").parent, os.environ["PATH"]]
        return {"PATH": os.pathsep.join(map(str, programs))} | {
            entry["name"]: self.localise(entry["value"])
            if "value" in entry
            else self.secret(**entry["valueFrom"]["secretKeyRef"])
            for entry in container["env"]
        }

    def command(self, parts, env):
        return [
            re.sub(r"\$\((\w+)\)", lambda found: env.get(found[1], found[0]), self.localise(part)) for part in parts
        ]

    def server(self, container, port):
        env = self.environment(container)
        return Server(self.command(container["command"], env), port, env)

    def run(self, container, parts):
        env = self.environment(container)
        return subprocess.run(self.command(parts, env), env=clean_environment() | env, capture_output=True, text=True)


@pytest.mark.parametrize("password", [None, "p@ss/w0rd+ #%41="], ids=["generated", "own password"])
def test_the_default_chart_does_the_main_job_and_survives_a_crash_of_both_pods(tmp_path, password):
    kubelet = Kubelet(render("--set", "settings.THOUGHTLINE_EMBEDDING_MODEL=off"), tmp_path)
    if password:
        kubelet.objects["Secret/thoughtline-redis"]["data"]["password"] = base64.b64encode(password.encode())
    store, service, test = map(
        kubelet.container, ["StatefulSet/thoughtline-redis", "Deployment/thoughtline", "Pod/thoughtline-test"]
    )
    key = kubelet.secret("thoughtline-auth", "api-keys").removeprefix("default:")

    def wait_for_redis():
        wait_until(lambda: kubelet.run(store, store["readinessProbe"]["exec"]["command"]).returncode == 0, "Redis")

    with kubelet.server(store, kubelet.redis) as redis:
        wait_for_redis()
        with pytest.raises(AuthenticationError):
            Redis("127.0.0.1", kubelet.redis).ping()
        settings = kubelet.run(store, ["redis-cli", "-p", "6379", "config", "get", "appendfsync", "maxmemory*"]).stdout
        assert {"always", "noeviction", str(2**30)} <= set(settings.split())

        with kubelet.server(service, kubelet.http) as node:
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                assert httpx2.get(node.url + service[probe]["httpGet"]["path"], timeout=30).status_code == 200
            session = job.think_it_through(node.url, key)
            helm_test = kubelet.run(test, test["command"])
            assert helm_test.returncode == 0, helm_test.stderr
            assert "thoughtline_build_info" in httpx2.get(f"http://127.0.0.1:{kubelet.metrics}/metrics").text

            node.kill()
            redis.kill()
            redis.start()
            wait_for_redis()
            node.start()
            with job.client(node.url, key) as caller:
                assert job.read(caller, session) == job.STEPS


def test_a_backup_brings_every_session_back_and_the_pods_stay_ready_meanwhile(tmp_path):
    values = "settings.THOUGHTLINE_EMBEDDING_MODEL=off,backup.enabled=true,backup.existingClaim=mine,backup.keep=2"
    kubelet = Kubelet(render("--set", values), tmp_path)
    store, service, backup = map(
        kubelet.container, ["StatefulSet/thoughtline-redis", "Deployment/thoughtline", "CronJob/thoughtline-backup"]
    )

    def restore(name):
        objects = render("--set", f"{values},backup.restoreFrom={name}")
        (container,) = pod(objects["StatefulSet/thoughtline-redis"])["initContainers"]
        return kubelet.run(container, container["command"])

    def restart():
        redis.start()
        wait_until(lambda: caller.get("/readyz").is_success, "Redis")

    for old in ("thoughtline-20200101-000000.rdb", "thoughtline-20200102-000000.rdb"):
        (tmp_path / "backups" / old).write_bytes(b"REDIS0012 cut short")
    key = kubelet.secret("thoughtline-auth", "api-keys").removeprefix("default:")
    with (
        kubelet.server(store, kubelet.redis) as redis,
        kubelet.server(service, kubelet.http) as node,
        job.client(node.url, key) as caller,
    ):
        wait_until(lambda: caller.get("/readyz").is_success, "Redis")
        kept = {caller.start(f"Task {number}."): [f"Task {number}."] for number in range(50)}
        done = kubelet.run(backup, backup["command"])
        assert done.returncode == 0, done.stderr
        damaged, snapshot = sorted(path.name for path in (tmp_path / "backups").iterdir())
        assert damaged == "thoughtline-20200102-000000.rdb"
        assert snapshot in done.stdout
        caller.delete(f"/api/sessions/{next(iter(kept))}").raise_for_status()
        caller.start("After the backup.")

        redis.stop()
        assert caller.get(service["readinessProbe"]["httpGet"]["path"]).status_code == 200
        assert caller.get("/readyz").status_code == 503
        assert kubelet.run(backup, backup["command"]).returncode != 0
        for name in (damaged, "missing.rdb"):
            assert "backup.restoreFrom" in restore(name).stderr
        assert restore(snapshot).returncode == 0
        restart()
        listed = caller.get("/api/sessions").json()["sessions"]
        assert {row["id"]: job.read(caller, row["id"]) for row in listed} == kept

        later = caller.start("After the restore.")
        redis.kill()
        assert restore(snapshot).returncode == 0  # The pod starts again while the value is still set.
        restart()
        assert job.read(caller, later) == ["After the restore."]
