"""OAuth tokens that the test signs itself: faulty ones, and those shaped like each provider's."""

import contextlib
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.openid.signer import AUDIENCE, EC_KEY, Issuer, node_for
from tests.harness.programs import ROOT
from tests.harness.servers import Node


def usage(api, token, **headers):
    return api.get("/api/usage", headers={"authorization": f"Bearer {token}"} | headers)


def message(answer, status):
    assert answer.status_code == status, answer.text
    return answer.json()["errors"][0]["message"]


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as server:
        yield server


@pytest.fixture(scope="module")
def node(issuer, store):
    with node_for(issuer, store, THOUGHTLINE_PUBLIC_URL="https://think.example.com/") as server:
        yield server


@pytest.fixture(scope="module")
def api(node):
    with Api(node.url) as client:
        yield client


@pytest.fixture(scope="module")
def teams_node(issuer, store):
    settings = {
        "THOUGHTLINE_TENANT_CLAIM": "groups",
        "THOUGHTLINE_OIDC_TENANTS": "billing, search",
        "THOUGHTLINE_OIDC_SCOPES": "openid thoughts",
        "THOUGHTLINE_OIDC_WRITE_SCOPE": "thoughts:write",
    }
    with node_for(issuer, store, **settings) as server:
        yield server


@pytest.fixture
def signed_in(issuer, teams_node):
    """Gives a client of the node that takes teams and scopes, with a token of these claims."""
    with contextlib.ExitStack() as clients:
        yield lambda **claims: clients.enter_context(
            Api(teams_node.url, issuer.token(**{"scope": "thoughts"} | claims))
        )


def test_the_challenge_leads_to_metadata_about_the_endpoint_that_was_called(api, issuer):
    for path, resource in (("/mcp", "/mcp"), ("/api/mcp/", "/api/mcp"), ("/sse", "/sse"), ("/api/usage", "")):
        where = f"/.well-known/oauth-protected-resource{resource}"
        assert f'resource_metadata="https://think.example.com{where}"' in api.get(path).headers["www-authenticate"]
        metadata = ok(api.get(where))
        assert metadata["resource"] == f"https://think.example.com{resource}"
        assert (metadata["authorization_servers"], metadata["scopes_supported"]) == ([issuer.url], ["openid"])
    assert 'scope="openid"' in api.get("/mcp").headers["www-authenticate"]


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


def test_a_known_key_serves_while_a_fetch_from_the_issuer_hangs(issuer, api):
    ok(usage(api, issuer.token()))
    issuer.process.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(1) as thread:
            waiting = thread.submit(usage, api, issuer.token(kid="unknown"))
            assert ok(usage(api, issuer.token(sub="new")))["tenant"] == "oauth:new"
            ok(api.get("/.well-known/oauth-protected-resource"))
            assert not waiting.done()
            issuer.process.send_signal(signal.SIGCONT)
    finally:
        issuer.process.send_signal(signal.SIGCONT)


def test_a_refusal_names_the_claim_and_its_value_and_is_logged_once(issuer, node, api):
    for subject in ("ada", "bob"):
        told = message(usage(api, issuer.token(aud="account", sub=subject)), 401)
    assert f"aud is 'account', and this service takes {AUDIENCE} (THOUGHTLINE_OIDC_AUDIENCE)" in told
    assert node.log.count("aud is 'account'") == 1
    assert "iss is 'https://sts.windows.net/1/'" in message(
        usage(api, issuer.token(iss="https://sts.windows.net/1/")), 401
    )
    assert "forged" not in usage(api, issuer.token(EC_KEY, "ES256", aud="forged")).text + node.log


def test_with_an_issuer_a_stranger_is_told_to_sign_in(issuer, api):
    for answer in (api.get("/api/usage"), usage(api, "opaque"), usage(api, "an.encrypted.token.of.five")):
        assert f"Sign in at {issuer.url}" in message(answer, 401)
        assert "keys create" not in answer.text


def test_a_list_of_teams_gives_the_one_that_is_let_in_or_chosen(signed_in):
    assert ok(signed_in(groups=["everyone", "billing"]).get("/api/me"))["tenant"] == "billing"
    for groups in (["everyone"], [], "everyone"):
        assert "THOUGHTLINE_OIDC_TENANTS" in message(signed_in(groups=groups).get("/api/me"), 403)

    both = signed_in(groups=["search", "everyone", "billing"])
    assert ok(both.get("/api/me", params={"tenant": "search"}))["tenant"] == "search"
    assert ok(both.get("/api/me", headers={"x-tenant": "billing"}))["tenant"] == "billing"
    for answer in (both.get("/api/me"), both.get("/api/me", params={"tenant": "everyone"})):
        assert "billing, search" in message(answer, 403)
        assert answer.json()["tenants"] == ["billing", "search"]
    assert signed_in(groups="billing").get("/api/me", params={"tenant": "search"}).status_code == 403


def test_a_key_cannot_choose_a_tenant(teams_node, operator, tenant):
    with Api(teams_node.url, operator.key(tenant)) as api:
        assert ok(api.get("/api/me", headers={"x-tenant": "billing"}))["tenant"] == tenant


def test_a_token_needs_its_scopes_and_the_challenge_says_which(signed_in):
    reader = signed_in(groups="billing")
    assert ok(reader.get("/api/me"))["readOnly"]
    for answer in (
        signed_in(groups="billing", scope="openid thoughts:write").get("/api/me"),
        reader.post("/api/sessions", json={"thought": "Find the slow query."}),
    ):
        assert "lacks the scope thoughts" in message(answer, 403)
        challenge = answer.headers["www-authenticate"]
        assert 'error="insufficient_scope", scope="openid thoughts thoughts:write"' in challenge
    assert signed_in(groups="billing", scope="thoughts thoughts:write").start()


def recipe(provider):
    """The settings in the manual's recipe for a provider, but for its issuer."""
    section = (ROOT / "docs/sign-in.md").read_text().split(f"### {provider}\n")[1]
    lines = re.findall(r'^(THOUGHTLINE_\w+)="?([^"#\n]+?)"? *(?:#.*)?$', section.split("```")[1], re.MULTILINE)
    return {name: value for name, value in lines if name != "THOUGHTLINE_OIDC_ISSUER"}


APPLICATION, PERSON = "0f1e2d3c-4b5a-6978-8796-a5b4c3d2e1f0", "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SHAPES = {
    "Keycloak": (
        {"aud": [AUDIENCE, "account"], "sub": PERSON, "scope": "openid profile thoughts email", "groups": ["billing"]},
        PERSON,
    ),
    "Auth0": (
        {
            "aud": [AUDIENCE, "https://example.auth0.com/userinfo"],
            "sub": "auth0|64f1c2",
            "scope": "openid thoughts offline_access",
            "https://think.example.com/teams": ["billing"],
        },
        "auth0|64f1c2",
    ),
    "Entra": ({"aud": APPLICATION, "sub": "pairwise", "oid": PERSON, "scp": "thoughts", "roles": ["billing"]}, PERSON),
    "Okta": (
        {"sub": "ada@example.com", "uid": "00u1ab", "scp": ["openid", "thoughts"], "groups": ["Everyone", "billing"]},
        "00u1ab",
    ),
}


@pytest.mark.parametrize("provider", SHAPES)
def test_a_token_shaped_like_a_providers_is_accepted_under_its_recipe(issuer, store, provider):
    claims, person = SHAPES[provider]
    settings = recipe(provider) | {"THOUGHTLINE_OIDC_ISSUER": issuer.url}
    with Node(store.url, **settings) as node, Api(node.url, issuer.token(**claims)) as api:
        me = ok(api.get("/api/me"))
        assert (me["tenant"], me["person"], me["readOnly"]) == ("billing", person, False)


def test_doctor_asks_the_issuer_and_explains_a_token(issuer, store):
    operator = Operator(store.url, THOUGHTLINE_OIDC_ISSUER=issuer.url, THOUGHTLINE_OIDC_AUDIENCE=AUDIENCE)
    assert "the person ada may read and write" in operator.run("doctor", "--token", "-", input=issuer.token())
    refused = operator.attempt("doctor", "--token", issuer.token(aud="account"))
    assert (refused.returncode, "aud is 'account'" in refused.stdout) == (1, True)
    operator.env["THOUGHTLINE_OIDC_ISSUER"] = f"{issuer.url}/realms/none"
    assert "Cannot read the metadata and keys" in operator.attempt("doctor").stdout
