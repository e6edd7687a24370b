"""Reads an OAuth issuer's metadata and signing keys, and keeps them fresh in the background."""

import asyncio
import logging
import math
import time
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec

from thoughtline.access.site import host_of, is_loopback, origin_of
from thoughtline.singleflight import SingleFlight

REFRESH_SECONDS = 230
"""A worker also remembers a token for a minute, so a key that the issuer withdraws stops working within five."""
RETRY_SECONDS = 10
FETCH_PAUSE_SECONDS = 1
"""Tokens that name unknown keys make a worker ask the issuer no more often than this."""
FETCH_TIMEOUT_SECONDS = 5

_tls = cache(httpx2.create_ssl_context)  # Loading the certificates holds up the event loop.

log = logging.getLogger(__name__)


class Metadata(msgspec.Struct):
    issuer: str
    jwks_uri: str
    authorization_endpoint: str | None = None
    token_endpoint: str | None = None
    registration_endpoint: str | None = None
    client_id_metadata_document_supported: bool | None = None


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


class Provider:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        self.metadata: Metadata | None = None
        self.keys: list[dict[str, Any]] = []
        """While the issuer is away, the keys that it last gave stay good."""
        self.fault: str | None = None
        """Why the last fetch failed, if it did."""
        self._fetched_at = -math.inf
        """When the latest finished fetch began."""
        self._fetching = SingleFlight(self._fetch)
        self._refresher: asyncio.Task[None] | None = None

    async def load(self) -> None:
        """Starts the refresh in the background, and returns once the first fetch has ended."""
        self._refresher = self._refresher or asyncio.create_task(self._keep_fresh())
        if self._fetched_at == -math.inf:
            await self._fetching.run(None)

    async def refresh(self) -> None:
        """Returns once a fetch that began after this call has ended."""
        now = time.monotonic()
        await self.load()
        while self._fetched_at < now:
            await self._fetching.run(None)

    async def close(self) -> None:
        if self._refresher:
            self._refresher.cancel()
            await asyncio.wait([self._refresher])

    async def _keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(RETRY_SECONDS)
            if self.fault or time.monotonic() > self._fetched_at + REFRESH_SECONDS - RETRY_SECONDS:
                await self._fetching.run(None)

    async def _fetch(self, _: None) -> None:
        await asyncio.sleep(max(0, self._fetched_at + FETCH_PAUSE_SECONDS - time.monotonic()))
        began = time.monotonic()
        try:
            self.metadata, keys = await _discover(self._url)
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError, RecursionError) as error:
            fault = str(error).partition("\n")[0] or type(error).__name__
            if not self.fault:
                log.warning("Cannot read the keys of THOUGHTLINE_OIDC_ISSUER: %s", fault)
            self.fault = fault
        else:
            self.keys, self.fault = [key for key in keys if key.get("use", "sig") == "sig"], None
        self._fetched_at = began


def is_secure(url: str) -> bool:
    return url.startswith("https://") or (url.startswith("http://") and is_loopback(host_of(url)))


async def _discover(issuer: str) -> tuple[Metadata, list[dict[str, Any]]]:
    """The issuer's metadata and keys, by OpenID Connect Discovery, or else by RFC 8414."""
    async with httpx2.AsyncClient(timeout=FETCH_TIMEOUT_SECONDS, verify=_tls()) as client:
        found = await client.get(f"{issuer}/.well-known/openid-configuration")
        if found.is_client_error:
            found = await client.get(
                f"{origin_of(issuer)}/.well-known/oauth-authorization-server{urlsplit(issuer).path}"
            )
        metadata = msgspec.json.decode(found.raise_for_status().content, type=Metadata)
        if metadata.issuer.rstrip("/") != issuer:
            raise ValueError(f"Its metadata names another issuer, {metadata.issuer!r}")
        if not is_secure(metadata.jwks_uri):
            raise ValueError("Its keys are not at an https URL")
        published = await client.get(metadata.jwks_uri)
    return metadata, msgspec.json.decode(published.raise_for_status().content, type=_KeySet).keys
