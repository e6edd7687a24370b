"""The official conformance suite, in those scenarios that need none of its fixture tools."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.harness.programs import node_environment, npm

pytestmark = pytest.mark.system

HANDSHAKE, STATELESS = ["2025-11-25"], ["2026-07-28"]
SCENARIOS = {
    "server-initialize": HANDSHAKE,
    "ping": HANDSHAKE,
    "server-session-lifecycle": HANDSHAKE,
    "tools-list": HANDSHAKE + STATELESS,
    "resources-list": HANDSHAKE + STATELESS,
    "prompts-list": HANDSHAKE + STATELESS,
    "dns-rebinding-protection": HANDSHAKE + STATELESS,
    "server-sse-multiple-streams": HANDSHAKE + STATELESS,
    "caching": STATELESS,
    "sep-2164-resource-not-found": STATELESS,
    "http-header-validation": STATELESS,
    "server-stateless": STATELESS,
}
# docs/mcp.md gives the reason for each.
CANNOT_APPLY = {
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-server-no-log-without-loglevel",
        "sep-2575-server-sends-prompts-list-changed-on-subscription",
        "sep-2575-server-sends-tools-list-changed-on-subscription",
    }
}


@pytest.mark.parametrize(
    ("scenario", "revision"), [(name, revision) for name, revisions in SCENARIOS.items() for revision in revisions]
)
def test_every_check_that_applies_passes(node, api, tmp_path, scenario, revision):
    api.start()  # A resource for the suite to read.
    suite = npm(Path(__file__).parent / "node") / ".bin" / "conformance"
    command = [suite, "server", "--url", f"{node.url}/mcp", "--scenario", scenario, "--spec-version", revision]
    subprocess.run([*command, "-o", tmp_path], env=node_environment(), timeout=120)
    (report,) = tmp_path.glob("*/checks.json")
    checks = json.loads(report.read_text())
    assert any(check["status"] == "SUCCESS" for check in checks)
    others = [check for check in checks if check["status"] not in ("SUCCESS", "INFO")]
    assert {check["id"] for check in others} == CANNOT_APPLY.get(scenario, set())
    assert all(check["status"] == "SKIPPED" or check["details"]["untestable"] for check in others)
