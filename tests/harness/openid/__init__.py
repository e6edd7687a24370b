"""A real OpenID provider (npm's `oidc-provider`) as a child process."""

import json
from collections.abc import Sequence
from pathlib import Path

import httpx2

from tests.harness.programs import node, npm
from tests.harness.servers import Server, free_port

CLIENT_ID = "dashboard"


class OpenIdProvider(Server):
    """Its `url` is the issuer. Clients may register, and `CLIENT_ID` is a public one with `redirect_uris`.

    Its sign-in page has a field `login` and a button. Each start makes a new signing key.
    """

    def __init__(self, redirect_uris: Sequence[str] = (), token_seconds: int = 3600) -> None:
        folder, port = Path(__file__).parent, free_port()
        npm(folder)
        options = {"port": port, "clientId": CLIENT_ID, "redirectUris": redirect_uris, "tokenSeconds": token_seconds}
        super().__init__([node(), folder / "provider.js", json.dumps(options)], port)


async def sign_in(url: str, name: str) -> None:
    """Does what a user does in a browser that has opened `url`."""
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False, timeout=30) as browser:
        page = (await browser.get(url)).raise_for_status()
        (await browser.get(page.url, params={"login": name})).raise_for_status()
