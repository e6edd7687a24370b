"""The official clients sign in at a real provider, whose issuer ends in a slash and which has no default scope."""

import asyncio
import json
import subprocess

import mcp
import pytest
from mcp.client.oauth import BrowserAuth

from tests.harness import openid, programs
from tests.harness.api import Api, ok
from tests.harness.openid import OpenIdProvider, sign_in
from tests.harness.servers import Node

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def provider():
    with OpenIdProvider(["http://127.0.0.1/callback"]) as server:
        yield server


@pytest.fixture(scope="module")
def node(provider, store):
    """Its operator has left the slash off the issuer, and has set no scope."""
    server = Node(store.url, THOUGHTLINE_OIDC_ISSUER=provider.url)
    server.env["THOUGHTLINE_OIDC_AUDIENCE"] = f"{server.url}/mcp"
    with server:
        yield server


async def call_as(name, url, mode, tool, **arguments):
    """The official client, which is given nothing but the URL."""
    async with asyncio.TaskGroup() as user:

        async def open_url(address):
            user.create_task(sign_in(address, name))

        async with mcp.Client(url, auth=BrowserAuth("test", open_url=open_url), mode=mode) as client:
            return json.loads((await client.call_tool(tool, arguments)).content[0].text)


def test_the_provider_denies_a_client_that_asks_for_no_scope(provider, node):
    """Or else the tests below would pass with no scope advertised."""
    with pytest.raises(PermissionError, match="access_denied"):
        provider.token("ada", f"{node.url}/mcp", scope="")


async def test_the_python_client_goes_from_401_through_sign_in_to_a_tool_call(provider, node):
    url = f"{node.url}/mcp"
    session = (await call_as("ada", url, "legacy", "sequential_thinking", thought="Signed in."))["sessionId"]

    provider.restart()  # With another signing key.
    summary = await call_as("ada", url, "auto", "get_session_summary", sessionId=session)
    assert (summary["author"], summary["problem"]) == ("ada", "Signed in.")
    assert (await call_as("bob", url, "auto", "get_session_summary", sessionId=session))["code"] == "NOT_FOUND"


@pytest.mark.parametrize("version", ["1", "2"])
def test_the_typescript_client_goes_from_401_through_sign_in_to_a_tool_call(provider, node, version):
    command = [programs.node(), openid.FOLDER / "client.js", version, f"{node.url}/mcp", "cy"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    with Api(node.url, provider.token("cy", f"{node.url}/mcp", "openid")) as api:
        assert api.summary(json.loads(done.stdout)["sessionId"])["author"] == "cy"


def test_the_dashboard_is_told_where_to_sign_in_and_what_to_ask_for(provider, node):
    with Api(node.url) as stranger:
        told = ok(stranger.get("/api/sign-in"))
    assert (told["issuer"], told["tokenEndpoint"]) == (provider.issuer, f"{provider.url}/token")
    assert told["scopes"] == ["openid"]
