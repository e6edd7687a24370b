"""Idempotency keys: runs a write once, and gives every repeat the first answer.

A write to a session keeps its answer in the same script as the change itself, so no crash can come between the two.
"""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

import msgspec

from thoughtline.caller import Identity, Receipt
from thoughtline.errors import Code, Failure
from thoughtline.store import schema
from thoughtline.store.redis.client import Script
from thoughtline.store.schema import TenantKeys
from thoughtline.store.store import Store
from thoughtline.store.vault import Vault

R = TypeVar("R")

LEASE_MS = 5000
"""How long a repeat waits on a node that died with the first request. A living node renews its claim."""

_CLAIM = Script("claim")
_SETTLE = Script("keep", "settle")


class AlreadyAnswered(Exception):
    """The claim ran out, and a repeat of the request has been answered since."""


class Receipts:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def once(
        self,
        identity: Identity,
        key: str,
        request: bytes,
        kind: type[R],
        operation: Callable[[Receipt], Awaitable[R]],
        *,
        deletes: bool,
    ) -> R:
        """The result of `operation`, or the one kept under `key`. A failure is not kept, so it can be tried again."""
        vault, tenant_keys = self._store.vault, schema.of(identity.tenant)
        receipt = Receipt(
            tenant_keys.receipt(vault.digest("idempotency", f"{identity.tenant}\0{key}")),
            bytes.fromhex(vault.digest("request", request)),
        )
        claim = _Claim(self._store, tenant_keys, receipt, "" if deletes else identity.limits.tenant_bytes)
        pause = 0.005
        while True:
            match await claim.make():
                case [b"answered", _]:
                    # Again, now waiting for replicas: the first request may have been refused for want of them.
                    match await claim.make(durable=True):
                        case [b"answered", sealed]:  # Otherwise a failover has just undone it.
                            return _open_answer(vault, receipt, sealed, kind)
                case [b"claimed"]:
                    with contextlib.suppress(AlreadyAnswered):
                        return await claim.run(operation)
                case [b"quota"]:
                    message = "The answers kept for a day's Idempotency-Keys have reached THOUGHTLINE_TENANT_BYTES."
                    raise Failure(Code.QUOTA_EXCEEDED, f"{message} Send the request without one.")
                case _:
                    await asyncio.sleep(pause := min(pause * 2, 0.2))


class _Claim:
    def __init__(self, store: Store, tenant_keys: TenantKeys, receipt: Receipt, quota: int | str) -> None:
        self._store = store
        self._tenant_keys = tenant_keys
        self._receipt = receipt
        self._places = [receipt.key, tenant_keys.answered]
        self._claimant = os.urandom(8).hex()
        self._quota = quota

    def make(self, *, durable: bool = False) -> Awaitable[list[bytes]]:
        return self._store.redis.run(_CLAIM, self._places, [self._claimant, LEASE_MS, self._quota], durable=durable)

    async def run(self, operation: Callable[[Receipt], Awaitable[R]]) -> R:
        redis, receipt = self._store.redis, self._receipt
        renewal = asyncio.create_task(self._renew())
        try:
            result = await operation(receipt)
        except Failure:
            with contextlib.suppress(Failure):
                await redis.run(_SETTLE, self._places, [self._claimant, ""])
            raise
        finally:
            renewal.cancel()
        if not receipt.kept:
            about = [self._tenant_keys.receipts(receipt.session_id)] if receipt.session_id else []
            answer = seal_answer(self._store.vault, receipt, result)
            if await redis.run(_SETTLE, self._places + about, [self._claimant, answer], durable=True):
                raise AlreadyAnswered
        return result

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE_MS / 3000)
            with contextlib.suppress(Failure):
                await self.make()


def seal_answer(vault: Vault, receipt: Receipt, result: object) -> bytes:
    return vault.seal(receipt.request + msgspec.json.encode(result), receipt.key)


def _open_answer(vault: Vault, receipt: Receipt, sealed: bytes, kind: type[R]) -> R:
    kept = vault.open(sealed, receipt.key)
    if not kept.startswith(receipt.request):
        message = "This Idempotency-Key was used for another request. Use a new key for each request."
        raise Failure(Code.CONFLICT, message, field="Idempotency-Key")
    return msgspec.json.decode(kept.removeprefix(receipt.request), type=kind)
