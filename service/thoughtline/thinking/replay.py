"""Rebuilds a session's head from its stored thoughts, as an import, an upgrade and an erasure must."""

from collections.abc import Sequence

from thoughtline.thinking.head import Branch, Head
from thoughtline.thinking.thought import FINGERPRINT_BYTES, Entry

_NO_FINGERPRINT = bytes(FINGERPRINT_BYTES)  # An entry has the thought, but not the arguments that it was sent as.


def replayed(head: Head, entry: Entry, index: int, branches: Sequence[Branch], trail: bytes = b"") -> Head:
    """The head after `entry`, which is on the branch at `index` among the session's final `branches`."""
    if index < len(head.branches):
        branch = head.branches[index]
    else:
        branch = Branch(branches[index].name, branches[index].parent, branches[index].origin)
    return head.after(entry, index, branch, _NO_FINGERPRINT, trail)
