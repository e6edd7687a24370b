"""Requests without credentials, browsers' origins, and settings that stop the start."""

import socket
import sys

import pytest

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, Server, free_port, wait_until

APP = "https://app.example.com"
# What a browser sends from a page whose name has been pointed at the service. A GET has no Origin.
REBOUND = {"host": "evil.example.com:3000", "accept-language": "en"}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "localhost:1"}, 200),
        ({"host": "[::1]"}, 200),
        ({"origin": "http://localhost:5173"}, 200),
        ({"host": "think.example.com"}, 401),
        ({"host": "localhost.example.com"}, 401),
        ({"x-forwarded-for": "127.0.0.1"}, 401),
        ({"forwarded": "for=192.0.2.1"}, 401),
        ({"via": "1.1 proxy"}, 401),
        ({"authorization": "Bearer wrong"}, 401),
        (REBOUND, 401),
        (REBOUND | {"origin": "http://evil.example.com:3000"}, 403),
        ({"origin": "https://evil.example.com"}, 403),
        ({"origin": "null"}, 403),
    ],
    ids=str,
)
def test_only_a_plainly_local_request_needs_no_credentials(api, headers, status):
    assert api.get("/api/sessions", headers=headers).status_code == status


def test_http_1_0_is_taken_for_a_proxy(node):
    with socket.create_connection(("127.0.0.1", node.port)) as connection:
        connection.sendall(b"GET /api/sessions HTTP/1.0\r\nHost: localhost\r\n\r\n")
        assert b" 401 " in connection.recv(64)


def test_another_asgi_host_is_never_local(own_redis):
    port = free_port()
    command = [sys.executable, "-m", "uvicorn", "thoughtline.asgi:app", "--port", port]
    with Server(command, port, Operator(own_redis.url).env) as host, Api(host.url) as api:
        assert api.get("/api/sessions").status_code == 401


def test_a_node_with_keys_closes_the_others_on_its_store(own_redis):
    with Node(own_redis.url) as node, Api(node.url) as api:
        api.start()
        with Node(own_redis.url, THOUGHTLINE_API_KEYS="a:sixteen-characters"):
            wait_until(lambda: api.get("/api/sessions").status_code == 401, "the refusal", timeout=5)


def test_behind_a_gateway_anyone_may_come_in_but_a_rebound_page(store):
    settings = {"THOUGHTLINE_ALLOW_ANONYMOUS": "true", "THOUGHTLINE_PUBLIC_URL": "http://think.internal"}
    with Node(store.url, **settings) as node, Api(node.url) as api:
        for headers in (
            {"host": "think.example.com", "x-forwarded-for": "192.0.2.1", "authorization": "Basic YTpi"},
            {"host": "think.example.com", "origin": "https://think.example.com", "accept-language": "en"},
            {"host": "think.example.com", "accept-language": "*", "sec-fetch-mode": "cors"},
            {"host": "think.internal", "origin": "http://think.internal", "accept-language": "en"},
            {"host": "192.0.2.1:3000", "origin": "http://192.0.2.1:3000", "accept-language": "en"},
        ):
            assert ok(api.get("/api/usage", headers=headers))["tenant"] == "default"
        for headers in (REBOUND, REBOUND | {"origin": "http://evil.example.com:3000", "x-forwarded-for": "192.0.2.1"}):
            assert api.get("/api/usage", headers=headers).status_code == 403
            assert "activeSessions" not in ok(api.get("/health", headers=headers))


def test_the_own_origin_passes_behind_a_proxy_and_a_foreign_one_does_not(operator, connect, tenant):
    api = connect(operator.key(tenant))
    for headers, status in (
        ({"host": "think.example.com", "origin": "https://think.example.com"}, 200),
        ({"host": "think.example.com:443", "origin": "https://think.example.com"}, 200),
        ({"host": "think:3000", "origin": "http://think:3000"}, 200),
        ({"host": "upstream:3000", "origin": "https://think.example.com", "sec-fetch-site": "same-origin"}, 200),
        ({"host": "think.example.com", "origin": "https://think.example.com:8443"}, 403),
        ({"origin": "http://evil.example.com", "x-forwarded-host": "evil.example.com"}, 403),
        ({"origin": f"{APP}.evil.example.com"}, 403),
    ):
        answer = api.post("/api/tickets", headers=headers)
        assert (answer.status_code, answer.headers.get("access-control-allow-origin")) == (status, None), headers


def test_an_allowed_origin_may_send_and_read_the_mcp_headers(connect):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,mcp-session-id"}
    preflight = connect().options("/mcp", headers={"origin": APP, **asked})
    assert (preflight.status_code, preflight.headers["access-control-allow-origin"]) == (204, APP)
    assert "POST" in preflight.headers["access-control-allow-methods"]
    assert "mcp-session-id" in preflight.headers["access-control-allow-headers"]
    refusal = connect().post("/mcp", headers={"origin": APP})
    assert (refusal.status_code, refusal.headers["access-control-allow-origin"]) == (401, APP)
    assert {"Mcp-Session-Id", "WWW-Authenticate"} <= set(refusal.headers["access-control-expose-headers"].split(", "))
    assert connect().options("/mcp", headers={"origin": "https://evil.example.com", **asked}).status_code == 403


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("THOUGHTLINE_API_KEYS", "team:too-short"),
        ("THOUGHTLINE_API_KEYS", "a:one-key-for-two-tenants,b:one-key-for-two-tenants"),
        ("THOUGHTLINE_TRUSTED_PROXIES", "10.0.0.0/8,proxy"),
        ("ALLOWED_ORIGINS", "app.example.com"),
        ("ALLOWED_ORIGINS", "https://app.example.com/page"),
        ("THOUGHTLINE_PUBLIC_URL", "think.example.com"),
        ("THOUGHTLINE_OIDC_ISSUER", "https://login.example.com"),
        ("THOUGHTLINE_OIDC_AUDIENCE", "thoughtline"),
        ("THOUGHTLINE_ENCRYPTION_KEYS", "c2hvcnQ="),
    ],
)
def test_a_bad_setting_stops_the_start_by_its_name(store, variable, value):
    refusal = Operator(store.url, **{variable: value}).refusal("serve", "--port", free_port())
    assert variable in refusal
    assert not variable.endswith("KEYS") or value[-8:] not in refusal
