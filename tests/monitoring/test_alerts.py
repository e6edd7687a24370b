import json
import subprocess
from pathlib import Path

import pytest

from tests.harness.programs import ROOT, debian

pytestmark = pytest.mark.system


def promtool(*arguments):
    result = subprocess.run([debian("prometheus", "promtool"), *arguments], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_alerts_fire_on_faults_and_only_then():
    promtool("test", "rules", Path(__file__).with_name("alerts.yaml"))


def test_every_query_of_the_dashboard_is_valid_promql(tmp_path):
    dashboard = (ROOT / "helm" / "thoughtline" / "monitoring" / "dashboard.json").read_text()
    panels = json.loads(dashboard.replace("$__rate_interval", "5m"))["panels"]
    rules = [{"record": f"panel:{panel['id']}", "expr": panel["targets"][0]["expr"]} for panel in panels]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules.json")
