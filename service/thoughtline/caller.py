"""Who is calling, and what the transport says about the call."""

import msgspec

from thoughtline.settings import Limits

DEFAULT_TENANT = "default"
DEFAULT_SCOPE = "default"


class Identity(msgspec.Struct, frozen=True):
    """What a credential grants."""

    tenant: str
    limits: Limits
    name: str | None = None
    """The key's name or the token's subject."""
    read_only: bool = False
    person: str | None = None
    """A token's subject, or the holder of a key that was made for a person."""
    admin: bool = False
    shares: bool = False
    """Whether the tenant shares everything."""

    @property
    def owner(self) -> str | None:
        """Who will own what this identity writes. What has no owner is shared."""
        return None if self.shares else self.person

    @property
    def sees_all(self) -> bool:
        return self.admin or self.shares


class Receipt(msgspec.Struct):
    """A claim on an `Idempotency-Key`: where to keep the answer, and the digest of the request that it answers."""

    key: str
    request: bytes
    kept: bool = False
    """Whether the operation has kept the answer itself."""
    session_id: str | None = None
    """The session whose text the answer holds, so that deleting the one deletes the other."""
    quotes: bool = False
    """Whether the answer holds stored text that someone else may have written, so that erasing a person deletes it."""


class Caller(msgspec.Struct):
    identity: Identity
    session: str | None = None
    """The `x-session-id` header or `?sessionId=`."""
    connection: str | None = None
    """The `Mcp-Session-Id`, HTTP+SSE connection or stdio process."""
    client: str | None = None
    """What an MCP client calls itself."""
    scope: str | None = None
    """The scope that `?scope=` or `--scope` has pinned."""
    is_model: bool = False
    """Whether a model reads the results, so that pages must be small."""
    receipt: Receipt | None = None
    inferred_scope: str | None = None
    """On stdio, the scope of the git repository around the working folder."""
    labels: dict[str, str] | None = None
    """For each session that the call starts, from `?label=` on an MCP URL."""

    @property
    def home_scope(self) -> str:
        """The scope of a session that the call starts."""
        return self.scope or self.inferred_scope or DEFAULT_SCOPE

    @property
    def read_scopes(self) -> tuple[str, ...] | None:
        """The scopes whose sessions the call lists; `None` for all."""
        if self.scope:
            return (self.scope,)
        return tuple({self.inferred_scope: None, DEFAULT_SCOPE: None}) if self.inferred_scope else None

    @property
    def author(self) -> str | None:
        return self.identity.person or self.identity.name or self.client
