"""The mistakes that people make at the command line get a message, and do no harm."""

import os
import pty
import socket
import subprocess

import pytest

from tests.harness.api import Api
from tests.harness.commands import Operator
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node, Redis

KEY = "k" * 24


@pytest.fixture(scope="module")
def operator():
    """Of a store whose only tenant, acme, has one session."""
    with Redis() as redis:
        with Node(redis.url, THOUGHTLINE_API_KEYS=f"acme:{KEY}") as node, Api(node.url, KEY) as api:
            api.start("Why is checkout slow?")
        yield Operator(redis.url)


@pytest.mark.parametrize("command", [["sessions"], ["prune", "--older-than", "1d", "--tenant", "acne"]])
def test_a_tenant_that_is_left_out_or_mistyped_gets_the_real_one_named(operator, command):
    assert operator.attempt(*command).stderr.splitlines()[0].endswith("--tenant, such as: acme")


def test_the_export_of_a_mistyped_tenant_does_not_replace_a_backup(operator, tmp_path):
    (backup := tmp_path / "acme.jsonl").write_text("Last night's.")
    assert "acme" in operator.refusal("export", "--tenant", "Acme", "--output", backup).splitlines()[0]
    assert backup.read_text() == "Last night's."


def test_another_tenants_file_is_not_imported_into_default_unasked(operator):
    assert "--tenant NAME" in operator.refusal("import", input=operator.run("export", "--tenant", "acme"))
    assert "default" not in operator.run("tenants", "list")


@pytest.mark.parametrize(
    ("options", "cure"),
    [(["0s", "--tenant", "beta", "--all-tenants"], "not both"), (["0m", "--tenant", "acme"], "minutes or months")],
)
def test_an_ambiguous_prune_deletes_nothing(operator, options, cure):
    assert cure in operator.refusal("prune", "--older-than", *options)
    assert "Why is checkout slow?" in operator.run("sessions", "--tenant", "acme")


def test_import_at_a_terminal_asks_for_its_file(operator):
    keyboard, terminal = pty.openpty()
    with os.fdopen(keyboard), os.fdopen(terminal) as typed:
        done = subprocess.run([THOUGHTLINE, "import"], stdin=typed, env=operator.env, capture_output=True, timeout=60)
    assert b"Give the FILE" in done.stderr


def test_a_key_that_was_meant_for_a_service_says_that_it_is_in_the_local_store(tmp_path):
    forgetful = Operator("", THOUGHTLINE_DATA_DIR=str(tmp_path), THOUGHTLINE_URL="http://127.0.0.1:1")
    said = forgetful.attempt("keys", "create", "acme").stderr
    assert "Only `stdio` and `brief` use THOUGHTLINE_URL" in said
    assert "for acme, in the local store" in said


def test_serve_names_a_port_that_is_taken_and_a_variable_that_it_ignores(redis):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = Operator(redis.url, THOUGHTLINE_SESION_TTL="0").refusal("serve", "--port", taken.getsockname()[1])
    assert "another program is using that port. Choose another with --port" in said
    assert "THOUGHTLINE_SESION_TTL is ignored. Did you mean THOUGHTLINE_SESSION_TTL?" in said
