import subprocess

import pytest

from tests.harness.programs import ROOT, THOUGHTLINE
from tests.harness.servers import Node, clean_environment
from thoughtline import settings
from thoughtline.errors import Failure


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PORT", "70000"),
        ("THOUGHTLINE_SESSION_TTL", "a week"),
        ("THOUGHTLINE_SESSION_TTL", "none"),
        ("THOUGHTLINE_EMBEDDING_MODEL", "None"),
        ("THOUGHTLINE_MAX_THOUGHTS", "0"),
        ("THOUGHTLINE_ALLOW_ANONYMOUS", "sure"),
        ("THOUGHTLINE_REDIS_URL", "http://user:hunter2@127.0.0.1"),
        ("THOUGHTLINE_REDIS_URL", "redis://user:hunter2@127.0.0.1:port"),
        ("THOUGHTLINE_ENCRYPTION_KEYS", "hunter2"),
        ("THOUGHTLINE_ENCRYPTION_KEY", "hunter2"),
        ("COGNITIVE_DEFAULT_MODE", "dreamy"),
        ("COGNITIVE_TEMPERATURE", "nan"),
    ],
)
def test_a_bad_value_stops_the_start_and_is_named_but_not_shown(variable, value, tmp_path):
    environment = clean_environment() | {"THOUGHTLINE_DATA_DIR": str(tmp_path), variable: value}
    run = subprocess.run([THOUGHTLINE, "serve"], env=environment, capture_output=True, text=True, timeout=60)
    assert run.returncode == 1
    assert variable in run.stderr
    assert "Traceback" not in run.stderr
    assert "hunter2" not in run.stderr


@pytest.mark.parametrize(("variable", "unit"), [("SESSION_TTL", "seconds"), ("TENANT_BYTES", "bytes")])
def test_a_refused_amount_is_told_its_unit(variable, unit):
    with pytest.raises(Failure, match=f"THOUGHTLINE_{variable} must be a whole number .*, in {unit}"):
        settings.load({f"THOUGHTLINE_{variable}": "30d"})


def test_only_variables_that_were_meant_as_settings_are_reported():
    mistaken = {"THOUGHTLINE_PORT": "4000", "REDIS_URL": "redis://localhost", "THOUGTLINE_LOG_LEVEL": "debug"}
    others = dict.fromkeys(["HOST", "THOUGHTLINE_SERVICE_HOST", "THOUGHTLINE_URL", "THOUGHTLINE_KEY"], "x")
    assert settings.ignored_variables(mistaken | others) == [
        "REDIS_URL is ignored. Did you mean THOUGHTLINE_REDIS_URL?",
        "THOUGHTLINE_PORT is ignored. Did you mean PORT?",
        "THOUGTLINE_LOG_LEVEL is ignored. Did you mean THOUGHTLINE_LOG_LEVEL?",
    ]


def test_a_flag_wins_over_its_variable(redis):
    with Node(redis.url, PORT="not even a number") as node:
        assert node.is_up()


def test_sessions_expire_by_default_only_with_a_redis_url():
    assert settings.load({"THOUGHTLINE_SESSION_TTL": " ", "THOUGHTLINE_REDIS_URL": ""}).session_ttl == 0
    assert settings.load({"THOUGHTLINE_SESSION_TTL": "60"}).session_ttl == 60
    assert settings.load({"THOUGHTLINE_REDIS_URL": "redis://localhost"}).session_ttl == 30 * 86_400


def test_the_manual_names_every_setting():
    manual = (ROOT / "docs" / "settings.md").read_text()
    variables = settings.variables(settings.Settings) | settings.variables(settings.Limits)
    assert [name for names in variables.values() for name in names if f"`{name}`" not in manual] == []
