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
from thoughtline.store.idempotency import scripts
from thoughtline.store.store import Store
from thoughtline.store.tenant import tenant_of
from thoughtline.store.vault import Vault

R = TypeVar("R")

LEASE_MS = 5000
"""How long a repeat waits on a node that died with the first request. A living node renews its claim."""
MAX_ABANDONED = 256
RETRY_SECONDS = 0.25


class AlreadyAnswered(Exception):
    """This request's claim on its key has expired, and a repeat of the request has been answered since."""


class Receipts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._abandoned: list[_Claim] = []
        """Claims of requests that failed while Redis was away. Each would hold up a retry until it lapsed."""
        self._freeing: asyncio.Task[None] | None = None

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
        # An admin's answer may show what is private, so a key with no person must not be able to ask for it again.
        whose = f"\0{identity.owner}" if identity.owner else "\0\0admin" if identity.admin else ""
        receipt = Receipt(
            tenant_keys.receipt(vault.digest("idempotency", f"{identity.tenant}\0{key}{whose}")),
            bytes.fromhex(vault.digest("request", request)),
        )
        claim = _Claim(self._store, identity, receipt, None if deletes else identity.limits.tenant_bytes)
        try:
            return await claim.answer(kind, operation)
        except Failure:
            await self._free(claim)
            raise

    def close(self) -> None:
        if self._freeing:
            self._freeing.cancel()

    async def _free(self, claim: "_Claim") -> None:
        """Frees a key for the next try. Redis may hold a claim even if it never confirmed it."""
        if not await claim.release() and len(self._abandoned) < MAX_ABANDONED:
            self._abandoned.append(claim)
            if self._freeing is None or self._freeing.done():
                self._freeing = asyncio.create_task(self._free_abandoned())

    async def _free_abandoned(self) -> None:
        while self._abandoned:
            await asyncio.sleep(RETRY_SECONDS)
            claims, self._abandoned = self._abandoned, []
            for claim in claims:
                await self._free(claim)


class _Claim:
    def __init__(self, store: Store, identity: Identity, receipt: Receipt, quota: int | None) -> None:
        self._store = store
        self._identity = identity
        self._receipt = receipt
        self._claimant = os.urandom(8).hex()
        self._quota = quota

    async def answer(self, kind: type[R], operation: Callable[[Receipt], Awaitable[R]]) -> R:
        pause = 0.005
        while True:
            match await self._make():
                case ("answered", _):
                    # Ask again and wait for the replicas, since the first request may have failed for want of them.
                    match await self._make(durable=True):
                        case ("answered", sealed):  # Otherwise a failover has just undone it.
                            return _open_answer(self._store.vault, self._receipt, sealed, kind)
                case ("claimed", _):
                    with contextlib.suppress(AlreadyAnswered):
                        return await self._run(operation)
                case ("quota", _):
                    raise self._identity.limits.over_quota()
                case _:
                    await asyncio.sleep(pause := min(pause * 2, 0.2))

    async def release(self) -> bool:
        """Returns `False` if Redis is away."""
        try:
            await scripts.release(self._store.redis, receipt=self._receipt.key, claimant=self._claimant)
        except Failure as failure:
            return failure.code is not Code.UNAVAILABLE
        return True

    def _make(self, *, durable: bool = False) -> Awaitable[scripts.Claim]:
        return (scripts.claim_durably if durable else scripts.claim)(
            self._store.redis,
            receipt=self._receipt.key,
            state=schema.of(self._identity.tenant).state,
            claimant=self._claimant,
            lease_ms=LEASE_MS,
            quota=self._quota,
        )

    async def _run(self, operation: Callable[[Receipt], Awaitable[R]]) -> R:
        redis, receipt = self._store.redis, self._receipt
        renewal = asyncio.create_task(self._renew())
        try:
            result = await operation(receipt)
        finally:
            renewal.cancel()
        if not receipt.kept:
            tenant, vault = self._identity.tenant, self._store.vault
            if not await scripts.settle(
                redis,
                tenant=tenant_of(self._store, tenant),
                receipt=receipt.key,
                answer=seal_answer(vault, receipt, result),
                person=vault.person(tenant, self._identity.person),
                session_id=receipt.session_id or "",
                quotes=receipt.quotes,
            ):
                raise AlreadyAnswered
        return result

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(LEASE_MS / 3000)
            with contextlib.suppress(Failure):
                await self._make()


def seal_answer(vault: Vault, receipt: Receipt, result: object) -> bytes:
    return vault.seal(receipt.request + msgspec.json.encode(result), receipt.key)


def _open_answer(vault: Vault, receipt: Receipt, sealed: bytes, kind: type[R]) -> R:
    kept = vault.open(sealed, receipt.key)
    if not kept.startswith(receipt.request):
        message = "This Idempotency-Key was used for another request. Use a new key for each request."
        raise Failure(Code.CONFLICT, message, field="Idempotency-Key")
    return msgspec.json.decode(kept.removeprefix(receipt.request), type=kind)
