"""What a credential stands for, and the ways in which one is refused."""

import math

import msgspec

from thoughtline.caller import Identity
from thoughtline.errors import Code, Failure

MAX_NAME_CHARACTERS = 300

# The sources of a grant, besides the id of a stored API key.
GIVEN = "given-"
"""The start of the id of a key in THOUGHTLINE_API_KEYS."""
ANONYMOUS = "anonymous"
ISSUER = "issuer"
OPERATOR = "operator"
COMMAND = "command"
STDIO = "stdio"


class Grant(msgspec.Struct, frozen=True):
    tenant: str
    source: str
    """The id of an API key, or one of the constants above. The grant ends when its source does."""
    name: str | None = None
    read_only: bool = False
    expires: float = math.inf
    person: str | None = None
    admin: bool = False

    @property
    def is_of_stored_key(self) -> bool:
        return self.source not in (ANONYMOUS, ISSUER, OPERATOR, COMMAND, STDIO) and not self.source.startswith(GIVEN)


class Admitted(Identity, frozen=True, kw_only=True):
    """An identity that the gate has made."""

    grant: Grant
    member: tuple[str, str] | None = None
    """The tenant and the person, where a person's requests are counted apart from the team's."""
    address: str | None = None
    """The client's IP address, where requests are counted by address."""


class Expired(Failure):
    """A credential that was once good. Its sender is not guessing, so this is not counted as a failed sign-in."""

    def __init__(self) -> None:
        super().__init__(Code.UNAUTHORIZED, "This credential has expired. Get a new one.")


class LacksScope(Failure):
    """A good token that was not issued for this. Its client can ask the provider for a wider one (RFC 6750)."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.FORBIDDEN, message)


def refused(message: str) -> Failure:
    return Failure(Code.UNAUTHORIZED, message)


def is_name(text: str) -> bool:
    """Whether `text` may name a tenant, a person or a key. Such names are shown on an operator's terminal."""
    return 0 < len(text) <= MAX_NAME_CHARACTERS and text.isprintable() and text == text.strip()


def checked_name(text: str, what: str = "A tenant's name") -> str:
    if not is_name(text):
        message = f"{what} must be 1 to {MAX_NAME_CHARACTERS} printable characters, with no space around them."
        raise Failure(Code.INVALID_INPUT, message)
    return text
