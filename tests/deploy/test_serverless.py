"""The ASGI app on hosts that send no lifespan events, or that run the process only while a request is in flight."""

import asyncio
import signal
import sys

import httpx2
import pytest

from tests.deploy import job
from tests.harness.programs import ROOT
from tests.harness.servers import Node, Server, free_port
from thoughtline import settings
from thoughtline.app import App

KEYS = {"THOUGHTLINE_API_KEYS": f"default:{job.KEY}"}


@pytest.fixture
def function(own_redis):
    port = free_port()
    entry = ["app:app", "--app-dir", ROOT / "deploy" / "vercel", "--lifespan", "off", "--port", port]
    env = {"THOUGHTLINE_REDIS_URL": own_redis.url, **KEYS}
    with Server([sys.executable, "-m", "uvicorn", *entry], port, env) as host:
        yield host


def test_the_main_job_needs_no_lifespan_events(function):
    job.think_it_through(function.url)


def test_a_host_may_give_each_request_a_new_event_loop(own_redis):
    app = App(settings.load({"THOUGHTLINE_REDIS_URL": own_redis.url, **KEYS}))

    def think(thought):
        caller = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), headers={"X-API-Key": job.KEY})
        return asyncio.run(caller.post("http://localhost/think", json={"thought": thought})).raise_for_status().json()

    assert [think(step)["thoughtHistoryLength"] for step in job.STEPS] == [1, 2, 3]


def test_a_thawed_process_catches_up_with_what_happened_while_it_was_frozen(own_redis, function):
    with Node(own_redis.url, **KEYS) as other, job.client(function.url) as caller, job.client(other.url) as elsewhere:
        session = job.think(caller, "Before")
        with caller.events(f"/api/sessions/{session}/thoughts/stream") as events:
            assert next(events)["content"] == "Before"

            function.process.send_signal(signal.SIGSTOP)
            try:
                own_redis.restart()
                job.think(elsewhere, "During", session)
            finally:
                function.process.send_signal(signal.SIGCONT)

            job.think(caller, "After", session)
            assert job.read(caller, session) == ["Before", "During", "After"]
            assert [next(events)["content"] for _ in range(2)] == ["During", "After"]
