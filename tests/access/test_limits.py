import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.harness.api import Api, ok
from tests.harness.commands import Operator
from tests.harness.servers import Node, wait_until


def statuses(requests):
    with ThreadPoolExecutor(8) as threads:
        return Counter(threads.map(lambda send: send().status_code, requests))


def test_a_rate_limit_holds_across_two_nodes_and_spares_other_tenants(operator, connect, tenant):
    operator.run("tenants", "set", tenant, "--requests-per-minute", 50)
    key, calm = operator.key(tenant), connect(operator.key(f"{tenant}-2"))
    apis = connect(key, 0), connect(key, 1)
    assert statuses([lambda api=api: api.get("/api/sessions") for api in apis] * 40) == {200: 50, 429: 30}
    refusal = apis[1].post("/api/sessions", json={"thought": "One more."})
    assert 1 <= int(refusal.headers["retry-after"]) <= 60
    assert "THOUGHTLINE_TENANT_REQUESTS_PER_MINUTE" in refusal.text
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_thinking_sessions"}}
    assert json.loads(ok(apis[0].post("/mcp", json=call))["result"]["content"][0]["text"])["code"] == "RATE_LIMITED"
    assert ok(calm.get("/api/usage"))["requestsThisMinute"] == 1

    operator.run("tenants", "set", tenant, "--requests-per-minute", "default")
    wait_until(lambda: apis[0].get("/api/sessions").status_code == 200, "the limit to go", timeout=5)


def test_leased_blocks_never_pass_the_limit(store, operator, connect, tenant):
    key = operator.key(tenant)
    with store.client() as client:
        client.set(f"tl:{{{tenant}}}:rate", 60_000 - 300, ex=60)
        counted = statuses([lambda api=api: api.get("/api/usage") for api in (connect(key, 0), connect(key, 1))] * 200)
        assert 300 - 60 <= counted[200] <= 300
        client.pexpire(f"tl:{{{tenant}}}:rate", 1)
    wait_until(lambda: connect(key).get("/api/usage").status_code == 200, "the next window", timeout=5)


def test_a_session_limit_holds_across_two_nodes(operator, connect, tenant):
    operator.run("tenants", "set", tenant, "--session-requests-per-minute", 10)
    key = operator.key(tenant)
    apis = connect(key, 0), connect(key, 1)
    path = f"/api/sessions/{apis[0].start()}/thoughts"
    appends = [lambda n=n: apis[n % 2].post(path, json={"thought": f"Step {n}."}) for n in range(20)]
    assert statuses(appends) == {200: 9, 429: 11}
    assert apis[1].start()
    # One runaway session must not take the brief away from every other chat.
    assert "Step " in apis[1].get("/api/brief").raise_for_status().text


def test_a_tenant_at_its_quota_can_read_export_and_delete(operator, connect, tenant):
    operator.run("tenants", "set", tenant, "--bytes", "20kB", "--streams", 1)
    api = connect(operator.key(tenant))
    session = api.start("x" * 14_000)
    for path, body in (
        (f"/api/sessions/{session}/thoughts", {"thought": "y" * 2000}),
        ("/api/tools/remember", {"content": "y"}),
    ):
        refusal = api.post(path, json=body)
        assert (refusal.status_code, "THOUGHTLINE_TENANT_BYTES" in refusal.text) == (507, True)
    with api.events("/api/mcp/sse"):
        assert api.get("/api/mcp/sse").status_code == 429
        usage = ok(api.get("/api/usage"))
    assert (usage["sessions"], usage["openStreams"], usage["limits"]["tenantBytes"]) == (1, 1, 20_000)
    (row,) = (line.split() for line in operator.run("tenants", "list").splitlines() if line.startswith(tenant))
    assert row[1:3] == ["1", str(usage["storedBytes"])]
    assert "--bytes=20000" in row

    assert "x" * 14_000 in api.get(f"/api/sessions/{session}/export").text
    assert "x" * 14_000 in operator.run("export", "--tenant", tenant)
    ok(api.delete(f"/api/sessions/{session}"))
    assert ok(api.get("/api/usage"))["storedBytes"] == 0


def test_a_bad_limit_changes_nothing(operator, tenant):
    for flag, value in (("--max-thoughts", "0"), ("--bytes", "5 apples"), ("--streams", "none")):
        assert flag in operator.refusal("tenants", "set", tenant, "--max-branches", 3, flag, value)
    assert "no such tenant" in operator.refusal("tenants", "delete", tenant, "--yes")


def test_an_address_is_limited_by_what_trusted_proxies_say_of_it(own_redis):
    key = Operator(own_redis.url).key("team")
    limits = {"THOUGHTLINE_ADDRESS_REQUESTS": "3", "THOUGHTLINE_ADDRESS_FAILURES": "2"}
    with (
        Node(own_redis.url, **limits, THOUGHTLINE_TRUSTED_PROXIES="127.0.0.1, 10.0.0.0/8") as proxied,
        Node(own_redis.url, **limits) as exposed,
        Api(proxied.url) as through_proxy,
        Api(exposed.url) as direct,
    ):

        def ask(api, credential, *chains):
            sent = [{"x-api-key": credential, "x-forwarded-for": chain} for chain in chains]
            return [api.get("/api/usage", headers=headers).status_code for headers in sent]

        same_client = ["192.0.2.1", "198.51.100.1, 192.0.2.1", "192.0.2.1:4711, 10.0.0.7", "::ffff:192.0.2.1"]
        assert ask(through_proxy, key, *same_client, "192.0.2.2") == [200, 200, 200, 429, 200]
        assert ask(through_proxy, key, *(f"2001:db8::{n}" for n in range(4))) == [200, 200, 200, 429]
        claimed = [f"203.0.113.{n}" for n in range(4)]
        assert ask(direct, "wrong", *claimed) == [401, 401, 429, 429]
        assert ask(through_proxy, "wrong", "127.0.0.1", claimed[0]) == [429, 401]
        assert direct.get("/api/usage").status_code == 401
        assert ask(direct, key, *claimed) == [200, 200, 200, 429]


def test_a_key_reads_and_deletes_when_redis_is_full(own_redis):
    with Node(own_redis.url) as node, Api(node.url, Operator(own_redis.url).key("team")) as api:
        session = api.start()
        with own_redis.client() as client:
            client.config_set("maxmemory", 1)
        assert api.post("/api/sessions", json={"thought": "No room."}).status_code == 507
        assert api.get("/api/usage", headers={"x-api-key": "wrong"}).status_code == 401
        assert api.summary(session)["totalSteps"] == 1
        assert session in Operator(own_redis.url).run("export", "--tenant", "team")
        ok(api.delete(f"/api/sessions/{session}"))


def test_a_persons_limit_binds_only_in_a_team_and_spares_the_others(ops, connect, make_key, tenant):
    ok(ops.patch(f"/api/admin/tenants/{tenant}", json={"personRequestsPerMinute": 10, "requestsPerMinute": 1000}))
    key = make_key(person="ada")
    adas = connect(key, 0), connect(make_key(person="ada"), 1)
    requests = [lambda api=api: api.get("/api/me") for api in adas] * 15
    assert statuses(requests) == {200: 30}

    bob = connect(make_key(person="bob"))
    for ada in adas:
        wait_until(lambda ada=ada: ada.get("/api/me").status_code == 429, "the limit to bind", timeout=10)
    before = ok(bob.get("/api/usage"))["requestsThisMinute"]
    assert statuses(requests) == {429: 30}
    assert "THOUGHTLINE_PERSON_REQUESTS_PER_MINUTE" in adas[0].get("/api/me").text
    assert ok(bob.get("/api/usage"))["requestsThisMinute"] <= before + 1


def test_a_clock_that_was_set_back_makes_nobody_wait_for_hours(store, connect, make_key, tenant):
    """Redis keeps a counter's end as a time of day, so this is what a step of two hours back leaves."""
    with store.client() as client:
        client.set(f"tl:{{{tenant}}}:rate", 60_000, ex=7200)
        ok(connect(make_key()).get("/api/me"))
        assert client.ttl(f"tl:{{{tenant}}}:rate") <= 60
