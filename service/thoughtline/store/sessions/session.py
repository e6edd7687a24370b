"""A stored session, as it was at one moment."""

import msgspec

from thoughtline.reasoning.finding import Finding
from thoughtline.store.schema import TenantKeys
from thoughtline.thinking.head import Head


class Session(msgspec.Struct, gc=False):
    keys: TenantKeys
    head: Head
    version: str
    name: str
    """The digest of the name that it was started under, or ""."""
    audience: str
    expires: int = 0
    """The deadline that its last write set (ms); 0 for never."""
    reviewed: tuple[Finding, ...] = ()
    """The reviewer's findings, which came after their thoughts were stored."""
    is_contended: bool = False
    """Whether another worker wrote to it between this one's last two writes."""
    hash: str = ""
    stream: str = ""

    def __post_init__(self) -> None:
        self.hash, self.stream = self.keys.session(self.head.id), self.keys.thoughts(self.head.id)

    @property
    def finding_count(self) -> int:
        return self.head.findings + len(self.reviewed)
