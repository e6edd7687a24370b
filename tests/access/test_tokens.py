"""OAuth tokens that the test signs itself, for an issuer that is only a folder of two documents."""

import json
import sys
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.harness.api import Api, ok
from tests.harness.servers import Node, Server, free_port

AUDIENCE = "https://think.example.com/mcp"
RSA_KEY, EC_KEY = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())


class Issuer(Server):
    def __init__(self, metadata=".well-known/openid-configuration"):
        port = free_port()
        super().__init__([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", port], port)
        (self.folder / ".well-known").mkdir()
        (self.folder / metadata).write_text(json.dumps({"issuer": self.url, "jwks_uri": f"{self.url}/keys"}))
        self.publish(one=RSA_KEY)

    def publish(self, **keys):
        listed = [
            jwt.get_algorithm_by_name("RS256" if key is RSA_KEY else "ES256").to_jwk(key.public_key(), True)
            | {"kid": id}
            for id, key in keys.items()
        ]
        (self.folder / "keys").write_text(json.dumps({"keys": [{"kty": "unknown"}, *listed]}))

    def token(self, key=RSA_KEY, algorithm="RS256", kid="one", **claims):
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "ada", "exp": int(time.time()) + 3600} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        signer = key and jwt.Key.load(key, algorithm)
        return jwt.api_jws.encode(json.dumps(given).encode(), signer, algorithm, {"kid": kid} if kid else None)


def node_for(issuer, redis, **settings):
    return Node(redis.url, THOUGHTLINE_OIDC_ISSUER=issuer.url, THOUGHTLINE_OIDC_AUDIENCE=AUDIENCE, **settings)


def usage(api, token):
    return api.get("/api/usage", headers={"authorization": f"Bearer {token}"})


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as server:
        yield server


@pytest.fixture(scope="module")
def api(issuer, store):
    with node_for(issuer, store, THOUGHTLINE_PUBLIC_URL="https://think.example.com/") as node, Api(node.url) as client:
        yield client


def test_the_challenge_leads_to_metadata_about_the_endpoint_that_was_called(api, issuer):
    for path, resource in (("/mcp", "/mcp"), ("/api/mcp/", "/api/mcp"), ("/sse", "/sse"), ("/api/usage", "")):
        where = f"/.well-known/oauth-protected-resource{resource}"
        assert f'resource_metadata="https://think.example.com{where}"' in api.get(path).headers["www-authenticate"]
        metadata = ok(api.get(where))
        assert metadata["resource"] == f"https://think.example.com{resource}"
        assert metadata["authorization_servers"] == [issuer.url]


def test_a_token_is_the_tenant_of_its_subject_and_keys_still_work(api, issuer, operator, tenant):
    for token in (issuer.token(), issuer.token(kid=None, aud=["other", AUDIENCE], iat=int(time.time()) + 20)):
        assert ok(usage(api, token))["tenant"] == "oauth:ada"
    assert ok(usage(api, operator.key(tenant)))["tenant"] == tenant


@pytest.mark.parametrize(
    "fault",
    [
        {"key": None, "algorithm": "none"},
        {"key": "a shared secret of thirty-two bytes", "algorithm": "HS256"},
        {"key": EC_KEY, "algorithm": "ES256"},
        {"key": rsa.generate_private_key(65537, 2048)},
        {"aud": "https://other.example.com"},
        {"aud": None},
        {"iss": "https://login.example.com"},
        {"iss": {}},
        {"exp": int(time.time()) - 1},
        {"exp": None},
        {"exp": float("inf")},
        {"exp": []},
        {"nbf": int(time.time()) + 86_400},
        {"sub": None},
        {"sub": ""},
        {"sub": "a\nb"},
    ],
    ids=lambda fault: "-".join(fault),
)
def test_a_faulty_token_gets_401(api, issuer, fault):
    answer = usage(api, issuer.token(**fault))
    assert answer.status_code == 401
    assert 'error="invalid_token"' in answer.headers["www-authenticate"]


def test_a_stream_and_a_ticket_end_with_their_token(api, issuer):
    with Api(str(api.base_url), issuer.token(exp=int(time.time()) + 3)) as signed_in:
        ticket = ok(signed_in.post("/api/tickets"))["ticket"]
        with signed_in.events("/api/mcp/sse") as by_token, api.events("/api/mcp/sse", ticket=ticket) as by_ticket:
            assert list(by_token) == list(by_ticket) == []
        assert signed_in.get("/api/usage").status_code == 401


def test_keys_rotate_without_a_restart_and_outlast_their_issuer(store):
    with (
        Issuer(".well-known/oauth-authorization-server") as issuer,
        node_for(issuer, store, THOUGHTLINE_TENANT_CLAIM="org") as node,
        Api(node.url) as api,
    ):
        assert ok(usage(api, issuer.token(org="acme")))["tenant"] == "acme"
        assert "org" in usage(api, issuer.token()).json()["errors"][0]["message"]
        issuer.publish(two=EC_KEY)
        assert ok(usage(api, issuer.token(EC_KEY, "ES256", "two", org=42)))["tenant"] == "42"
        assert usage(api, issuer.token(org="withdrawn")).status_code == 401
        issuer.stop()
        assert usage(api, issuer.token(kid="three", org="acme")).status_code == 503
        assert ok(usage(api, issuer.token(EC_KEY, "ES256", "two", org="acme")))["name"] == "ada"
