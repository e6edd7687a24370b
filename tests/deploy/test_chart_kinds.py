"""The chart's objects of other projects' kinds, against the schemas of those projects.

The kubernetes-models packages are generated from them. Their types refuse an unknown field, and `validate` a bad value.
"""

import json
import subprocess
from pathlib import Path

import pytest

from tests.deploy.chart import EVERY_OPTION, render
from tests.harness.programs import node_environment, npm

pytestmark = pytest.mark.system

PACKAGES = {
    "HTTPRoute": "gateway-api",
    "ServiceMonitor": "prometheus-operator",
    "PrometheusRule": "prometheus-operator",
}


def faults(objects, folder):
    lines = []
    for item in objects:
        kind, fields = item["kind"], json.dumps({"metadata": item["metadata"], "spec": item["spec"]})
        module = f"@kubernetes-models/{PACKAGES[kind]}/{item['apiVersion']}/{kind}"
        lines += [f'import {{ {kind} }} from "{module}";', f"new {kind}({fields}).validate();"]
    (folder / "objects.mts").write_text("\n".join(lines))
    compiler = ["node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "objects.mts"]
    runs = [
        subprocess.run(command, cwd=folder, env=node_environment(), capture_output=True, text=True)
        for command in (compiler, ["node", "objects.mjs"])
    ]
    return "".join(done.stdout + done.stderr for done in runs if done.returncode)


def test_the_route_and_the_prometheus_objects_fit_their_schemas(tmp_path):
    (tmp_path / "node_modules").symlink_to(npm(Path(__file__).with_name("node")).resolve())
    objects = {item["kind"]: item for item in render(*EVERY_OPTION).values() if item["kind"] in PACKAGES}
    assert objects.keys() == PACKAGES.keys()
    assert faults(objects.values(), tmp_path) == ""

    objects["HTTPRoute"]["spec"]["rules"][0]["timeouts"]["request"] = "none"
    objects["ServiceMonitor"]["spec"]["endpoints"][0]["period"] = "30s"
    found = faults(objects.values(), tmp_path)
    assert "timeouts/request" in found
    assert "period" in found
