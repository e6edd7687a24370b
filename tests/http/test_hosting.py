"""The application inside a host's own code."""

import httpx2
import pytest
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse

from thoughtline.app import App
from thoughtline.settings import Settings

METADATA = "/.well-known/oauth-protected-resource"


async def test_a_host_can_add_routes_and_mount_applications(redis):
    app, inner = App(Settings(redis_url=redis.url)), Starlette()
    app.add_route("/own", lambda _: PlainTextResponse("own"))
    inner.add_route("/page", lambda _: PlainTextResponse("mounted"))
    app.mount("/inner", inner)
    client = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost")
    async with app.router.lifespan_context(app), client:
        assert [(await client.get(path)).text for path in ("/own", "/inner/page")] == ["own", "mounted"]
        assert (await client.post("/own")).status_code == 405
        assert (await client.get("/livez")).json() == {"status": "ok"}
        assert (await client.get("/nowhere")).json()["errors"][0]["code"] == "NOT_FOUND"


@pytest.mark.parametrize(
    ("public_url", "root_path", "sent"),
    [("https://example.com/think", "", "/think"), ("https://example.com/think/", "", ""), (None, "/think", "/think")],
    ids=["a proxy keeps it", "a proxy strips it", "the host names it"],
)
async def test_the_service_answers_under_a_path_prefix(own_redis, public_url, root_path, sent):
    app = App(
        Settings(
            redis_url=own_redis.url, public_url=public_url, oidc_issuer="https://issuer.invalid", oidc_audience="a"
        )
    )
    transport = httpx2.ASGITransport(app, root_path=root_path)
    async with httpx2.AsyncClient(transport=transport, base_url="https://example.com") as client:
        refused = await client.post(f"{sent}/mcp")
        assert f'"https://example.com/think{METADATA}/mcp"' in refused.headers["www-authenticate"]
        assert (await client.get(f"{sent}/api/sessions/any")).status_code == 401
        for path in (f"{sent}{METADATA}/mcp", f"{METADATA}/think/mcp"):
            assert (await client.get(path)).json()["resource"] == "https://example.com/think/mcp"
        assert (await client.get("/thinking/livez")).status_code == 404
        assert (await client.get("/think", headers={"accept": "text/html"})).headers["location"] == "/think/"
