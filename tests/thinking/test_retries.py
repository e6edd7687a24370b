import uuid
from concurrent.futures import ThreadPoolExecutor

from tests.harness.api import Api, ok
from tests.harness.servers import Node


def test_any_of_the_last_eight_is_a_retry_on_any_node(api, other_api):
    session = api.start()
    for number in range(2, 11):
        api.add(session, f"step {number}", thoughtNumber=number)
    again = other_api.add(session, "step 3", thought_number="3", isRevision=False, branchId="")
    assert again.items() >= {"duplicate": True, "thoughtNumber": 3, "thoughtHistoryLength": 10}.items()
    assert "duplicate" not in api.add(session, "step 2", thoughtNumber=2)


def test_without_a_number_only_the_latest_is_a_retry(api, other_api):
    session = api.start()
    api.add(session, "Run it.")
    assert api.add(session, "Run it.")["duplicate"]
    other_api.add(session, "Mend it.")
    assert api.add(session, "Run it.")["thoughtHistoryLength"] == 4


def test_an_idempotency_key_gets_the_first_answer_even_in_flight(api, other_api):
    headers = {"idempotency-key": str(uuid.uuid4())}

    def start(client):
        return ok(client.post("/api/sessions", json={"thought": "once"}, headers=headers))

    with ThreadPoolExecutor(8) as threads:
        first, *others = threads.map(start, [api, other_api] * 4)
    assert others == [first] * 7
    assert ok(api.post("/api/sessions/", json={"thought": "once"}, headers=headers)) == first
    assert first["processedThought"] == "once"
    assert api.post("/api/sessions", json={"thought": "twice"}, headers=headers).status_code == 409


def test_every_write_honours_an_idempotency_key(api):
    session = api.start()
    for method, path, body in [
        ("POST", f"/api/sessions/{session}/thoughts", {"thought": "next"}),
        ("POST", "/api/tools/complete_thinking_session", {"sessionId": session, "finalConclusion": "Done."}),
        ("POST", "/api/tools/sequential_thinking", {"thought": "new"}),
        ("POST", f"/reset?sessionId={uuid.uuid4()}", None),
        ("DELETE", f"/api/sessions/{session}", None),
    ]:
        headers = {"idempotency-key": str(uuid.uuid4())}
        first, second = (ok(api.request(method, path, json=body, headers=headers)) for _ in range(2))
        assert first == second


def test_a_failure_does_not_use_up_its_key(api):
    name, headers = str(uuid.uuid4()), {"idempotency-key": str(uuid.uuid4())}
    path = f"/api/sessions/{name}/thoughts"
    assert api.post(path, json={"thought": "two"}, headers=headers).status_code == 404
    api.start(sessionId=name)
    assert ok(api.post(path, json={"thought": "two"}, headers=headers))["thoughtHistoryLength"] == 2


def test_kept_answers_are_bounded_by_the_quota_but_never_stop_a_deletion(own_redis):
    with Node(own_redis.url, THOUGHTLINE_TENANT_BYTES="8000") as node, Api(node.url) as api:

        def call(tool, **arguments):
            return api.post(f"/api/tools/{tool}", json=arguments, headers={"idempotency-key": str(uuid.uuid4())})

        answers = [call("remember", content="The same fact.") for _ in range(30)]
        assert (answers[0].status_code, answers[-1].status_code) == (200, 507)
        assert "THOUGHTLINE_TENANT_BYTES" in answers[-1].text
        assert ok(call("forget", memory_id=ok(answers[0])["content"]["memory_id"]))["content"]["success"]
