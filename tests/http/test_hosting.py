"""The application inside a host's own code."""

import httpx2
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse

from thoughtline.app import App
from thoughtline.settings import Settings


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
