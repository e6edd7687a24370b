"""The chart against a real kube-apiserver, in namespaces at the restricted Pod Security level."""

import base64
import os
import re
import secrets
import subprocess

import pytest

from tests.deploy.chart import CHART, EVERY_OPTION, IMAGE, by_name, helm, pod
from tests.deploy.cluster import cluster
from tests.harness.programs import conda

pytestmark = pytest.mark.system

OWN_KEYS = ["api-keys", "operator-keys", "reviewer-key", "encryption-keys", "url"]
OWN_SECRETS = [
    "--set",
    "redis.enabled=false,externalRedis.existingSecret=mine,auth.existingSecret=mine",
    "--set",
    "backup.enabled=false,backup.restoreFrom=",
]


class Namespace:
    def __init__(self, api, kubeconfig):
        self.api, self.kubeconfig, self.name = api, kubeconfig, f"test-{secrets.token_hex(4)}"
        self.path = f"/api/v1/namespaces/{self.name}"
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        api.post("/api/v1/namespaces", json={"metadata": {"name": self.name, "labels": labels}}).raise_for_status()
        self.create("serviceaccounts", "default")
        self.create("secrets", "mine", stringData=dict.fromkeys(OWN_KEYS, "mine"))

    def create(self, plural, name, **fields):
        self.api.post(f"{self.path}/{plural}", json={"metadata": {"name": name}, **fields}).raise_for_status()

    def try_helm(self, *arguments):
        return helm(*arguments, "--namespace", self.name, kubeconfig=self.kubeconfig)

    def helm(self, *arguments):
        result = self.try_helm(*arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def try_pod(self, spec):
        body = {"metadata": {"name": "trial"}, "spec": spec}
        return self.api.post(f"{self.path}/pods?dryRun=All&fieldValidation=Strict", json=body)

    def secrets(self):
        items = self.api.get(f"{self.path}/secrets?fieldSelector=type=Opaque").json()["items"]
        return {item["metadata"]["name"]: item["data"] for item in items}

    def workload(self, plural, name):
        return self.api.get(f"/apis/apps/v1/namespaces/{self.name}/{plural}/{name}").raise_for_status().json()

    def image(self):
        return pod(self.workload("deployments", "thoughtline"))["containers"][0]["image"]


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with cluster(folder) as api:
        yield api, folder / "kubeconfig"


@pytest.fixture
def namespace(kubernetes):
    return Namespace(*kubernetes)


@pytest.mark.parametrize(
    ("flags", "generated", "pods"),
    [([], 2, 3), (EVERY_OPTION, 1, 4), ([*EVERY_OPTION, *OWN_SECRETS], 0, 2)],
    ids=["defaults", "every option", "outside Redis"],
)
def test_install_upgrade_and_rollback_are_accepted_and_change_no_secret(namespace, flags, generated, pods):
    namespace.helm("install", "thoughtline", CHART, *IMAGE, *flags)
    first_secrets, first_image = namespace.secrets(), namespace.image()
    assert len(first_secrets.keys() - {"mine"}) == generated

    namespace.helm("upgrade", "thoughtline", CHART, *IMAGE, *flags, "--set", "image.tag=next")
    assert namespace.image() == "registry.example.com/thoughtline:next"
    assert namespace.secrets() == first_secrets

    namespace.helm("rollback", "thoughtline", "1")
    assert namespace.image() == first_image
    assert namespace.secrets() == first_secrets

    objects = by_name(namespace.helm("get", "manifest", "thoughtline") + namespace.helm("get", "hooks", "thoughtline"))
    specs = [pod(item) for item in objects.values() if item["kind"] in ("Deployment", "StatefulSet", "CronJob", "Pod")]
    assert len(specs) == pods
    for spec in specs:
        # The StatefulSet controller would add this volume.
        spec.setdefault("volumes", []).append({"name": "data", "persistentVolumeClaim": {"claimName": "data"}})
        answer = namespace.try_pod(spec)
        assert answer.status_code == 201, answer.text
        assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"]


def test_the_namespace_refuses_a_pod_below_the_restricted_level(namespace):
    answer = namespace.try_pod({"containers": [{"name": "plain", "image": "registry.example.com/plain"}]})
    assert answer.status_code == 403
    assert "restricted" in answer.text


def test_an_upgrade_leaves_redis_running_and_a_reinstall_finds_the_same_secrets(namespace):
    namespace.helm("install", "thoughtline", CHART, *IMAGE)
    first_secrets, redis = namespace.secrets(), namespace.workload("statefulsets", "thoughtline-redis")["spec"]
    assert redis["persistentVolumeClaimRetentionPolicy"] == {"whenDeleted": "Retain", "whenScaled": "Retain"}

    namespace.helm("upgrade", "thoughtline", CHART, *IMAGE, "--set", "image.tag=next,replicaCount=3")
    assert namespace.workload("statefulsets", "thoughtline-redis")["spec"] == redis

    namespace.helm("uninstall", "thoughtline")
    namespace.helm("install", "thoughtline", CHART, *IMAGE)
    assert namespace.secrets() == first_secrets


def test_a_generated_key_stays_when_oidc_is_added_until_its_secret_is_deleted(namespace):
    def has_key():
        namespace.helm("upgrade", "thoughtline", CHART, *IMAGE, "--set", oidc)
        return "THOUGHTLINE_API_KEYS" in str(namespace.workload("deployments", "thoughtline")["spec"])

    oidc = "auth.oidc.issuer=https://login.example.com,auth.oidc.audience=thoughtline"
    namespace.helm("install", "thoughtline", CHART, *IMAGE)
    assert has_key()
    namespace.api.delete(f"{namespace.path}/secrets/thoughtline-auth").raise_for_status()
    assert not has_key()


def test_the_line_in_the_notes_reads_the_generated_key(namespace, tmp_path):
    line = re.search(r"KEY=.*", namespace.helm("install", "thoughtline", CHART, *IMAGE))[0]
    path = f"{conda('kubernetes-client', 'kubectl').parent}:{os.environ['PATH']}"
    env = {"PATH": path, "KUBECONFIG": namespace.kubeconfig, "HOME": tmp_path}
    key = subprocess.check_output(f'{line}; printf %s "$KEY"', shell=True, env=env)
    assert base64.b64decode(namespace.secrets()["thoughtline-auth"]["api-keys"]) == b"default:" + key
    assert len(key) >= 32


@pytest.mark.parametrize("value", ["auth.existingSecret=missing", "redis.existingSecret=mine"])
def test_a_named_secret_must_be_there_and_have_its_key(namespace, value):
    result = namespace.try_helm("install", "thoughtline", CHART, *IMAGE, "--set", value)
    assert result.returncode != 0
    assert f"{value.partition('=')[0]}: the namespace has no Secret" in result.stderr
