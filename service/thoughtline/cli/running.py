"""Runs a command's work against the store, and warns when that is probably not the store or tenant that was meant."""

import asyncio
import difflib
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from thoughtline import settings
from thoughtline.cli.printing import warn
from thoughtline.service import Service
from thoughtline.store.access.tenants import Tenants

R = TypeVar("R")


def run(work: Callable[[Service], Awaitable[R]]) -> R:
    loaded = settings.load()
    if os.environ.get("THOUGHTLINE_URL", "").strip() and not loaded.redis_url:
        warn("This command works on the local store. Only `stdio` and `brief` use THOUGHTLINE_URL.")

    async def with_service() -> R:
        async with Service(loaded) as service:
            return await work(service)

    return asyncio.run(with_service())


async def warn_if_empty(service: Service, tenant: str) -> bool:
    """Returns whether `tenant` has stored nothing. Where others have, its name is probably mistyped or left out."""
    names = await Tenants(service.store).names()
    if names and tenant not in names:
        nearest = ", ".join(difflib.get_close_matches(tenant, names, 5, 0))
        warn(f"The tenant {tenant} has stored nothing. Choose another with --tenant, such as: {nearest}")
    return tenant not in names
