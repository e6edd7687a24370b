"""A team's life, with a real OpenID provider, by HTTP alone."""

import contextlib

import pytest

from tests.access.conftest import OPERATOR_KEY
from tests.harness.api import Api, ok
from tests.harness.openid import OpenIdProvider
from tests.harness.servers import Node, wait_until

pytestmark = pytest.mark.system

TEAMS = {"ada": ["billing", "staff"], "bob": ["billing", "search"], "cy": ["search"], "eve": ["staff"]}


def test_two_teams_sign_in_share_rotate_a_key_remove_a_person_and_say_who_did_what(own_redis):
    with contextlib.ExitStack() as stack:
        provider = stack.enter_context(OpenIdProvider(["http://127.0.0.1/callback"], teams=TEAMS))
        node = Node(
            own_redis.url,
            THOUGHTLINE_OIDC_ISSUER=provider.issuer,
            THOUGHTLINE_OIDC_SCOPES="openid thoughts",
            THOUGHTLINE_OIDC_WRITE_SCOPE="thoughts:write",
            THOUGHTLINE_TENANT_CLAIM="teams",
            THOUGHTLINE_OIDC_TENANTS="billing,search",
            THOUGHTLINE_OPERATOR_KEYS=f"ops:{OPERATOR_KEY}",
        )
        node.env["THOUGHTLINE_OIDC_AUDIENCE"] = f"{node.url}/mcp"
        stack.enter_context(node)

        def connect(credential=None):
            return stack.enter_context(Api(node.url, credential))

        def signed_in(login):
            told = ok(connect().get("/.well-known/oauth-protected-resource/mcp"))
            return connect(provider.token(login, told["resource"], " ".join(told["scopes_supported"])))

        # The operator gives two teams their limits, and their people sign in.
        ops = connect(OPERATOR_KEY)
        for team in ("billing", "search"):
            ok(ops.patch(f"/api/admin/tenants/{team}", json={"limits": {"tenantBytes": "50MB"}}))
        ada, bob, cy, eve = map(signed_in, TEAMS)
        assert eve.get("/api/me").status_code == 403
        assert bob.get("/api/me").json()["tenants"] == ["billing", "search"]
        bob.headers["x-tenant"] = "billing"
        assert [ok(each.get("/api/me"))["tenant"] for each in (ada, bob, cy)] == ["billing", "billing", "search"]

        # Ada's session is hers until she shares it, and then only her team may read it.
        path = f"/api/sessions/{(session := ada.start('Why are invoices sent twice?'))}"
        assert bob.get(path).status_code == 404
        ok(ada.patch(path, json={"shared": True}))
        assert bob.summary(session)["author"] == "ada"
        assert (bob.delete(path).status_code, cy.get(path).status_code) == (403, 404)

        # The team's admin key is replaced by a new one, which deletes the session.
        keys = "/api/admin/tenants/billing/keys"
        old, new = (ok(ops.post(keys, json={"name": name, "admin": True})) for name in ("old", "janitor"))
        ok(connect(old["key"]).get("/api/me"))
        assert [bool(key["lastUsedAt"]) for key in ok(ops.get(keys))["keys"]] == [True, False]
        ok(ops.delete(f"{keys}/{old['id']}"))
        wait_until(lambda: connect(old["key"]).get("/api/me").status_code == 401, "the refusal", timeout=5)
        janitor = connect(new["key"])
        ok(janitor.delete(path))

        # Ada leaves, and Bob's work stays.
        ada.start("Her last notes.")
        kept = bob.start("His own plan.")
        assert ok(ops.delete("/api/admin/tenants/billing/people/ada"))["sessions"] == 1
        assert [row["id"] for row in ok(janitor.get("/api/sessions"))["sessions"]] == [kept]
        listed = {row["tenant"]: row["sessions"] for row in ok(ops.get("/api/admin/tenants"))["tenants"]}
        assert listed == {"billing": 1, "search": 0}

        events = ok(ops.get("/api/admin/audit", params={"tenant": "billing", "target": session}))["events"]
        assert [(event["actor"], event["action"]) for event in events] == [
            ("janitor", "session.delete"),
            ("bob", "session.read"),
            ("ada", "session.share"),
        ]
