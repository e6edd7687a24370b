"""What the chart makes of its values."""

import json

import pytest
import yaml

import thoughtline
from tests.deploy.chart import CHART, EVERY_OPTION, IMAGE, helm, pod, render
from thoughtline.settings import Limits, Settings, variables

pytestmark = pytest.mark.system


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ("image.repository=", "image.repository is required"),
        ("image.repository=registry.example.com/thoughtline:1.0", "repository"),
        ("replicaCount=two", "replicaCount"),
        ("replicas=3", "replicas"),
        ("ingress.hosts[0]=think.example.com", "hosts"),
        ("publicUrl=think.example.com", "publicUrl"),
        ("redis.enabled=false", "externalRedis.existingSecret must name"),
        ("externalRedis.existingSecret=mine", "redis.enabled is true"),
        ("redis.resources.limits.memory=lots", "memory"),
        ("auth.oidc.issuer=https://login.example.com", "needs auth.oidc.audience"),
        ("auth.oidc.audience=thoughtline", "auth.oidc.issuer is required"),
        ("auth.allowAnonymous=true,service.type=LoadBalancer", "auth.allowAnonymous"),
        ("auth.oidc.tenants={red}", "auth.oidc.issuer is required"),
        ("reviewer.url=http://model/v1", "reviewer.model"),
        ("backup.enabled=true", "backup.existingClaim"),
        ("backup.restoreFrom=../dump.rdb,backup.existingClaim=mine", "restoreFrom"),
        ("ingress.enabled=true", "ingress.host"),
        ("ingress.enabled=true,ingress.host=*.example.com", "publicUrl is required"),
        ("httpRoute.enabled=true", "httpRoute.parentRefs"),
        ("autoscaling.enabled=true,autoscaling.minReplicas=11", "autoscaling.minReplicas"),
        ("autoscaling.enabled=true,resources.requests=null", "resources.requests.cpu"),
        ("podDisruptionBudget.maxUnavailable=0", "maxUnavailable"),
        ("preStopSeconds=60", "preStopSeconds"),
        ("metrics.port=3000", "metrics.port"),
        ("metrics.enabled=false,metrics.alerts.enabled=true", "need metrics.enabled"),
        ("settings.THOUGHTLINE_MIN_REPLICAS=1", "THOUGHTLINE_MIN_REPLICAS"),
        ("settings.THOUGHTLINE_SESION_TTL=0", "THOUGHTLINE_SESION_TTL"),
        ("settings.THOUGHTLINE_MAX_THOUGHTS=lots", "THOUGHTLINE_MAX_THOUGHTS"),
        ("extraEnv[0].name=THOUGHTLINE_REDIS_URL", "use externalRedis.existingSecret"),
    ],
)
def test_a_wrong_or_contradictory_value_is_refused_by_name(values, named):
    result = helm("template", "thoughtline", CHART, *IMAGE, "--set", values)
    assert result.returncode != 0
    assert named in result.stderr


def test_an_upgrade_that_reuses_an_older_charts_values_is_told_the_flag_to_use():
    """`--reuse-values` puts the old chart's defaults in place of the new ones, so the newer sections are missing."""
    result = helm("template", "thoughtline", CHART, *IMAGE, "--set", "backup=null,reviewer=null,readiness=null")
    assert "--reset-then-reuse-values" in result.stderr


def test_the_chart_names_the_version_of_the_service():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == thoughtline.__version__


def test_every_setting_can_be_set_and_each_name_under_settings_is_one():
    listed = json.loads((CHART / "values.schema.json").read_text())["properties"]["settings"]["properties"].keys()
    real = {name for kind in (Settings, Limits) for names in variables(kind).values() for name in names}
    assert listed <= real
    assert {
        name for name in real - listed if f'"{name}"' not in (CHART / "templates" / "checks.yaml").read_text()
    } == set()


def test_with_oidc_alone_there_is_no_api_key():
    objects = render("--set", "auth.oidc.issuer=https://login.example.com,auth.oidc.audience=thoughtline")
    assert "thoughtline-auth" not in str(objects)


@pytest.mark.parametrize(
    "flags", [["--set", "httpRoute.gke=true"], ["--api-versions", "networking.gke.io/v1/GCPBackendPolicy"]]
)
def test_on_gke_a_policy_takes_the_place_of_the_routes_timeouts(flags):
    objects = render(*EVERY_OPTION, *flags)
    assert "timeouts" not in objects["HTTPRoute/thoughtline"]["spec"]["rules"][0]
    assert objects["GCPBackendPolicy/thoughtline"]["spec"]["targetRef"]["name"] == "thoughtline"


def test_the_defaults_open_nothing_to_the_outside():
    objects = render().values()
    assert {item["spec"].get("type", "ClusterIP") for item in objects if item["kind"] == "Service"} == {"ClusterIP"}
    assert not {item["kind"] for item in objects} & {"Ingress", "HTTPRoute"}


def test_each_install_gets_secrets_of_its_own():
    first, second = render(), render()
    for name in ("Secret/thoughtline-auth", "Secret/thoughtline-redis"):
        assert first[name]["data"] != second[name]["data"]


def test_numbers_and_flags_reach_the_environment_as_written():
    container = pod(render(*EVERY_OPTION)["Deployment/thoughtline"])["containers"][0]
    given = {entry["name"]: entry.get("value") for entry in container["env"]}
    assert given["THOUGHTLINE_SESSION_TTL"] == "7776000"
    assert given["COGNITIVE_TEMPERATURE"] == "0.5"
    assert given["COGNITIVE_ENABLE_EMOTION"] == "false"
    assert given["THOUGHTLINE_PUBLIC_URL"] == "https://think.example.com"


def test_routes_let_streams_through_and_own_annotations_win():
    objects = render(*EVERY_OPTION)
    annotations = objects["Ingress/thoughtline"]["metadata"]["annotations"]
    assert annotations["nginx.ingress.kubernetes.io/proxy-buffering"] == "off"
    assert annotations["nginx.ingress.kubernetes.io/proxy-read-timeout"] == "600"
    assert objects["HTTPRoute/thoughtline"]["spec"]["rules"][0]["timeouts"] == {"request": "0s"}


def test_the_alerts_watch_the_job_of_their_own_release():
    objects = render(*EVERY_OPTION, "--namespace", "agents", release="blue")
    for rule in objects["PrometheusRule/blue-thoughtline-metrics"]["spec"]["groups"][0]["rules"]:
        assert 'job="blue-thoughtline-metrics", namespace="agents"' in rule["expr"]
    assert "Service/blue-thoughtline-metrics" in objects


def test_long_release_names_give_valid_and_distinct_names():
    first, second = (render(*EVERY_OPTION, release="a" * 52 + end) for end in "12")
    assert not first.keys() & second.keys()
    for item in first.values():
        assert len(item["metadata"]["name"]) <= (52 if item["kind"] == "StatefulSet" else 63)
