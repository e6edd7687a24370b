"""Runs Helm on the chart."""

import os
import subprocess
from pathlib import Path

import yaml

from tests.harness.programs import ROOT, conda

CHART = ROOT / "helm" / "thoughtline"
IMAGE = ["--set", "image.repository=registry.example.com/thoughtline"]
EVERY_OPTION = ["--values", Path(__file__).with_name("every-option.yaml")]


def helm(*arguments, kubeconfig=os.devnull):
    """Never uses the developer's own cluster."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("HELM_", "KUBERNETES_"))}
    command = [conda("kubernetes-helm", "helm"), *arguments]
    return subprocess.run(command, env={**inherited, "KUBECONFIG": str(kubeconfig)}, capture_output=True, text=True)


def by_name(manifest):
    """The objects of a manifest under names like `Deployment/thoughtline`."""
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in yaml.safe_load_all(manifest) if item}


def render(*flags, release="thoughtline"):
    result = helm("template", release, CHART, *IMAGE, *flags)
    assert result.returncode == 0, result.stderr
    return by_name(result.stdout)


def pod(workload):
    if workload["kind"] == "CronJob":
        return workload["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    return workload["spec"] if workload["kind"] == "Pod" else workload["spec"]["template"]["spec"]
