import json
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
from openapi_spec_validator import validate

from examples import slow_checkout
from tests.harness.api import Api, ok
from tests.harness.programs import THOUGHTLINE, node_environment, npm
from tests.harness.servers import Node

# The decoder takes more than the schemas promise, so the checks that expect a refusal do not apply.
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
STREAMS = "/(sse|stream)$"
KEY = "schemathesis-0123456789"
CLIENTS = Path(__file__).with_name("clients")
SEEN_BY_CLIENTS = {"listed": ["Why is checkout slow?"], "recalled": ["The pool holds five."], "step": 2}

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
    routes = (route.replace(":path}", "}") for route in info["routes"])
    assert described == {*routes, *(f"POST /api/tools/{name}" for name in info["tools"])}


def test_a_thought_is_described_as_the_decoder_reads_it(document):
    thought = document["components"]["schemas"]["Thought"]
    assert thought["required"] == ["thought"]
    assert {"type": "string", "maxLength": 100} in thought["properties"]["branchId"]["anyOf"]


def test_operations_have_short_names_of_their_own_and_a_tag(document):
    operations = [operation for operations in document["paths"].values() for operation in operations.values()]
    assert len({each["operationId"] for each in operations}) == len(operations)
    assert all(each["operationId"].isalnum() and len(each["tags"]) == 1 for each in operations)
    assert document["paths"]["/api/sessions"]["get"]["operationId"] == "listSessions"


def test_the_events_of_both_streams_fit_their_schemas(api, document):
    def check(event, name):
        jsonschema.validate(event, {"$ref": f"#/components/schemas/{name}", "components": document["components"]})

    session = api.start()
    with api.events("/api/mcp/sse", sessionId=session, include="thought") as feed:
        api.add(session, "So 12 * 12 = 124.", nextThoughtNeeded=False)
        for event in feed.take(2):
            check(event, "FeedEvent")
    with api.events(f"/api/sessions/{session}/thoughts/stream") as thoughts:
        for event in thoughts.take(3):
            check(event, "ThoughtStreamEvent")
    with pytest.raises(jsonschema.ValidationError):
        check({"event": "thoughtProcessed", "sessionId": session}, "FeedEvent")


@pytest.fixture
def project(own_redis, tmp_path):
    """A node that has every route, and a folder with its document."""
    keys = {"THOUGHTLINE_API_KEYS": f"acme:{KEY}", "THOUGHTLINE_OPERATOR_KEYS": f"ops:another-{KEY}"}
    with Node(own_redis.url, **keys) as node, Api(node.url) as api:
        (tmp_path / "openapi.json").write_text(api.get("/openapi.json").text)
        yield node.url


def run(folder, *command, **env):
    done = subprocess.run(command, cwd=folder, env=node_environment() | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.system
def test_a_generated_typescript_client_passes_its_type_check_and_works(project, tmp_path):
    (tmp_path / "node_modules").symlink_to(npm(CLIENTS).resolve())
    shutil.copy(CLIENTS / "use.mts", tmp_path)
    programs = tmp_path / "node_modules" / ".bin"
    run(tmp_path, programs / "openapi-typescript", "openapi.json", "-o", "schema.d.ts")
    run(tmp_path, programs / "tsc", "--strict", "--module", "nodenext", "--target", "es2022", "use.mts")
    assert json.loads(run(tmp_path, "node", "use.mjs", project, KEY)) == SEEN_BY_CLIENTS


@pytest.mark.system
def test_a_generated_python_client_passes_its_type_check_and_works(project, tmp_path):
    shutil.copy(CLIENTS / "use.py", tmp_path)
    tools = [THOUGHTLINE.with_name("uv"), "run", "-q", "--isolated", "--no-project"]
    tools += ["--with", "openapi-python-client==0.29.1", "--with", "mypy"]
    assert "Warning" not in run(tmp_path, *tools, "openapi-python-client", "generate", "--path", "openapi.json")
    package = tmp_path / "thoughtline-client"
    run(tmp_path, *tools, "mypy", "--strict", "use.py", package / "thoughtline_client", MYPYPATH=str(package))
    assert (
        json.loads(run(tmp_path, *tools, "python", "use.py", project, KEY, PYTHONPATH=str(package))) == SEEN_BY_CLIENTS
    )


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
