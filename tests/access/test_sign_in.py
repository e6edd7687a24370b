import asyncio
import json

import mcp
import pytest
from mcp.client.oauth import BrowserAuth

from tests.harness.api import Api, ok
from tests.harness.openid import OpenIdProvider, sign_in
from tests.harness.servers import Node

pytestmark = pytest.mark.system


async def call_as(name, url, mode, tool, **arguments):
    """The official client, which is given nothing but the URL."""
    async with asyncio.TaskGroup() as user:

        async def open_url(address):
            user.create_task(sign_in(address, name))

        async with mcp.Client(url, auth=BrowserAuth("test", open_url=open_url), mode=mode) as client:
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)


async def test_an_official_client_goes_from_401_through_sign_in_to_a_tool_call(own_redis):
    with OpenIdProvider() as provider:
        node = Node(own_redis.url, THOUGHTLINE_OIDC_ISSUER=provider.url)
        node.env["THOUGHTLINE_OIDC_AUDIENCE"] = url = f"{node.url}/mcp"
        with node, Api(node.url) as stranger:
            assert stranger.post("/mcp").status_code == 401
            assert ok(stranger.get("/api/sign-in"))["tokenEndpoint"] == f"{provider.url}/token"
            session = (await call_as("ada", url, "legacy", "sequential_thinking", thought="Signed in."))["sessionId"]

            provider.restart()  # With another signing key.
            summary = await call_as("ada", url, "auto", "get_session_summary", sessionId=session)
            assert (summary["author"], summary["problem"]) == ("ada", "Signed in.")
            assert (await call_as("bob", url, "auto", "get_session_summary", sessionId=session))["code"] == "NOT_FOUND"
