"""The reviewer as its operator sees it: settings, limits, metrics and `doctor`."""

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.harness.api import Api
from tests.harness.commands import Operator
from tests.harness.reviewer import error
from tests.harness.servers import Node, free_port, wait_until
from thoughtline.errors import Failure
from thoughtline.review.client import ChatClient
from thoughtline.settings import Settings


def warnings_of(api):
    return api.tool("analyze_reasoning", reasoning_steps=["Plan it.", "Do it."])["content"].get("warnings", [])


def counts(port):
    families = text_string_to_metric_families(httpx2.get(f"http://127.0.0.1:{port}/metrics", timeout=30).text)
    samples = (sample for family in families if "review" in family.name for sample in family.samples)
    return {label: sample.value for sample in samples for label in sample.labels.values()}


def test_each_tenant_has_its_own_hourly_limit_and_the_metrics_count_it_all(own_redis, settings, model):
    operator, port = Operator(own_redis.url), free_port()
    keys = {tenant: operator.key(tenant) for tenant in ("busy", "calm", "private")}
    operator.run("tenants", "set", "private", "--reviews-per-hour", 0)
    limited = settings | {"THOUGHTLINE_REVIEWS_PER_HOUR": "2", "THOUGHTLINE_METRICS_PORT": str(port)}
    with Node(own_redis.url, **limited) as node:
        with Api(node.url, keys["private"]) as private:
            assert warnings_of(private) == model.asked == []
        with Api(node.url, keys["busy"]) as busy:
            assert warnings_of(busy) == warnings_of(busy) == []
            assert "2 reviews of the hour" in warnings_of(busy)[0]
        model.script = error(500, "Out of memory")
        with Api(node.url, keys["calm"]) as calm:
            assert "500" in warnings_of(calm)[0]
        assert len(model.asked) == 3
        expected = {"done": 2, "limited": 1, "failed": 1, "timeout": 0, "prompt": 1400, "completion": 80}
        wait_until(lambda: counts(port) == expected, f"the metrics to be {expected}")


def test_doctor_tries_the_model_and_names_the_cure_without_the_key(redis, settings, model):
    operator = Operator(redis.url, **settings)
    assert "reviewer: judge answers" in operator.attempt("doctor").stdout
    model.script = error(401, f"Incorrect API key provided: {settings['THOUGHTLINE_REVIEWER_KEY']}")
    done = operator.attempt("doctor")
    assert done.returncode == 1
    assert "Check THOUGHTLINE_REVIEWER_KEY" in done.stdout
    assert "sk-reviewer" not in done.stdout + done.stderr


@pytest.mark.parametrize("ending", ["", "/", "/v1/", "/v1/chat/completions"])
async def test_the_url_is_read_as_operators_write_it(model, ending):
    client = ChatClient(Settings(reviewer_url=model.url.removesuffix("/v1") + ending, reviewer_model="judge"), {})
    await client.ask("Review.", "Steps.")
    await client.close()
    assert [(asked.path, asked.authorization) for asked in model.asked] == [("/v1/chat/completions", None)]


@pytest.mark.parametrize(
    ("bad", "variable"),
    [
        ({"reviewer_url": "127.0.0.1:11434/v1"}, "URL"),
        ({"reviewer_url": "http://me:secret@127.0.0.1/v1"}, "URL"),
        ({"reviewer_url": "http://127.0.0.1:port/v1"}, "URL"),
        ({"reviewer_model": None}, "MODEL"),
        ({"reviewer_key": "secret\nsecret"}, "KEY"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(bad, variable):
    settings = Settings(**{"reviewer_url": "http://127.0.0.1/v1", "reviewer_model": "judge"} | bad)
    with pytest.raises(Failure, match=f"THOUGHTLINE_REVIEWER_{variable}") as failure:
        ChatClient(settings, {})
    assert "secret" not in failure.value.message
