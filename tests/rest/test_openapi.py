import subprocess

import pytest
from openapi_spec_validator import validate

from examples import slow_checkout
from tests.harness.api import ok
from tests.harness.programs import THOUGHTLINE
from tests.harness.servers import Node

# The decoder takes more than the schemas promise, so the checks that expect a refusal do not apply.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
STREAMS = "/(sse|stream)$"
KEY = "schemathesis-0123456789"

# Most made-up ids and names would get no further than a 404.
SETTINGS = """
[dictionaries.sessions]
values = ["{session}"]

[dictionaries.scopes]
values = ["shop"]

[dictionaries.branches]
values = ["main", "query-per-item"]

[parameters]
"path.id" = {{ dictionary = "sessions", probability = 0.8 }}
"query.sessionId" = {{ dictionary = "sessions", probability = 0.8 }}
"body.sessionId" = {{ dictionary = "sessions", probability = 0.8 }}
"body.branchId" = {{ dictionary = "branches", probability = 0.5 }}
"body.branchName" = {{ dictionary = "branches", probability = 0.5 }}
"path.name" = {{ dictionary = "scopes", probability = 0.8 }}
"""


@pytest.fixture
def document(api):
    return ok(api.get("/openapi.json"))


def test_the_document_is_valid(document):
    validate(document)


def test_every_route_and_tool_is_described(api, document):
    info = ok(api.get("/info"))
    described = {
        f"{method.upper()} {path}"
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
        if operation["summary"]
    }
    assert described == {*info["routes"], *(f"POST /api/tools/{name}" for name in info["tools"])}


def test_a_thought_is_described_as_the_decoder_reads_it(document):
    thought = document["components"]["schemas"]["Thought"]
    assert thought["required"] == ["thought"]
    assert {"type": "string", "maxLength": 100} in thought["properties"]["branchId"]["anyOf"]


@pytest.mark.system
def test_schemathesis_finds_no_500_and_no_answer_that_breaks_the_document(own_redis, tmp_path):
    unlimited = {"THOUGHTLINE_SESSION_REQUESTS_PER_MINUTE": "1000000", "THOUGHTLINE_API_KEYS": f"acme:{KEY}"}
    with Node(own_redis.url, **unlimited) as node:
        first, *_ = slow_checkout.play(node.url, KEY)
        (tmp_path / "schemathesis.toml").write_text(SETTINGS.format(session=first["sessionId"]))
        command = [THOUGHTLINE.with_name("schemathesis"), "run", f"{node.url}/openapi.json"]
        command += ["-H", f"Authorization: Bearer {KEY}", "--checks", CHECKS, "--exclude-path-regex", STREAMS]
        command += [
            "--phases",
            "coverage,fuzzing",
            "--max-examples",
            "25",
            "--seed",
            "1",
            "--generation-database",
            "none",
        ]
        # What deletes goes last, so that the others have something to answer with.
        for chosen in ("--exclude-method", "--include-method"):
            done = subprocess.run([*command, chosen, "DELETE"], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
