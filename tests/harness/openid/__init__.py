"""A real OpenID provider (npm's `oidc-provider`) as a child process."""

import base64
import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

import httpx2

from tests.harness.programs import node, npm
from tests.harness.servers import Server, free_port

CLIENT_ID = "dashboard"
FOLDER = Path(__file__).parent


class OpenIdProvider(Server):
    """Its `issuer` is its `url` with a slash, as Auth0's is. It has no default scope.

    Clients may register, and `CLIENT_ID` is a public one with `redirect_uris`. The sign-in page has a field `login` and
    a button. `teams` gives each login's claim of that name. Each start makes a new signing key.
    """

    def __init__(
        self,
        redirect_uris: Sequence[str] = (),
        token_seconds: int = 3600,
        refresh_tokens: bool = True,
        teams: Mapping[str, Sequence[str]] = {},
    ) -> None:
        npm(FOLDER)
        port = free_port()
        self.issuer = f"http://127.0.0.1:{port}/"
        self._redirect_uris = redirect_uris
        options = {
            "issuer": self.issuer,
            "clientId": CLIENT_ID,
            "redirectUris": redirect_uris,
            "tokenSeconds": token_seconds,
            "refreshTokens": refresh_tokens,
            "teams": teams,
        }
        super().__init__([node(), FOLDER / "provider.js", json.dumps(options)], port)

    def token(self, login: str, resource: str, scope: str) -> str:
        """Signs in by the authorization code flow with PKCE, as `CLIENT_ID`. A denial raises `PermissionError`."""
        verifier = secrets.token_urlsafe(32)
        challenge = base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).rstrip(b"=").decode()
        client = {"client_id": CLIENT_ID, "redirect_uri": self._redirect_uris[0], "resource": resource}
        asked = {"response_type": "code", "code_challenge": challenge, "code_challenge_method": "S256", "scope": scope}
        with httpx2.Client(base_url=self.url, trust_env=False, timeout=30) as browser:
            page = browser.get("/auth", params=client | asked).headers["location"]
            resumed = browser.get(page, params={"login": login}).headers["location"]
            back = httpx2.URL(browser.get(resumed).headers["location"]).params
            if "error" in back:
                raise PermissionError(back["error"])
            proof = {"grant_type": "authorization_code", "code": back["code"], "code_verifier": verifier}
            return browser.post("/token", data=client | proof).raise_for_status().json()["access_token"]


async def sign_in(url: str, name: str) -> None:
    """Does what a user does in a browser that has opened `url`."""
    async with httpx2.AsyncClient(follow_redirects=True, trust_env=False, timeout=30) as browser:
        page = (await browser.get(url)).raise_for_status()
        (await browser.get(page.url, params={"login": name})).raise_for_status()
