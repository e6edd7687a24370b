"""Where a thought goes: whether it starts a task or repeats a step, and which branch and number it gets."""

import itertools
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from thoughtline.caller import Caller
from thoughtline.decoding import MAX_COUNT
from thoughtline.errors import Code, Failure
from thoughtline.reasoning import live
from thoughtline.thinking import labels
from thoughtline.thinking.address import Address
from thoughtline.thinking.classify import classify
from thoughtline.thinking.head import LATE, Branch, Filing, Head
from thoughtline.thinking.thought import TRUNK, TYPES, Entry, Thought, ThoughtResult


class Reference(NamedTuple):
    """The thought that a number turned out to mean."""

    branch: int
    step: int


def retried_step(head: Head, thought: Thought, fingerprint: bytes, *, is_keyed: bool) -> int | None:
    """The step that `thought` repeats. Under a new `Idempotency-Key`, an unnumbered thought repeats none."""
    step = head.step_of(fingerprint)
    return step if thought.thought_number is not None or (step == head.steps and not is_keyed) else None


def seems_overdue(head: Head, thought: Thought, now: datetime) -> bool:
    """Whether only the time since the last write keeps `thought` from being a late arrival, or the retry of one."""
    number = thought.thought_number or 0
    return now - head.updated_at > LATE and (head.numbers.is_gap(number) or (number == 1 and head.opening != 1))


def starts_next_task(head: Head, thought: Thought, retried: int | None, now: datetime) -> bool:
    """Whether `thought` begins another task than the one in `head`.

    A client may send the thoughts of a task at once, so any of them can be the first to arrive.
    """
    number = thought.thought_number
    if not head.steps or thought.is_revision or thought.branch_from_thought:
        return False
    if number is None:
        return head.completed and not retried == head.steps == 1
    if number > 1:
        is_on_trunk = thought.branch_id == TRUNK or not (thought.branch_id or head.active)
        if not head.completed or not is_on_trunk or retried or head.numbers.is_gap(number):
            return False
        return number != head.numbers.highest + 1  # Only the very next number takes a finished task up again.
    if number == 1 and (head.branches[head.latest].last_number == 0 or head.is_late(1, now)):
        return False
    if retried and _is_retry_of_first(head, retried, number, now):
        return False
    return head.completed or thought.branch_id in (None, TRUNK)


def _is_retry_of_first(head: Head, step: int, number: int, now: datetime) -> bool:
    """Whether a repeat of a first thought is a retry. If not, the same task is being run again.

    Where the first thought came first and others followed, the two look alike. Taking it for a new run loses nothing.
    """
    if step == head.steps and (step == head.opening or (step, number) == (2, 1)):
        return True
    return head.opening != 1 and now - head.updated_at <= LATE


def new_head(caller: Caller, address: Address | None) -> Head:
    owner, name = caller.identity.owner, address.text if address and address.kind == "name" else None
    return Head.new(caller.author, Filing(caller.home_scope, owner, owner is None, name, labels=caller.labels or {}))


def refiled(head: Head, thought: Thought, caller: Caller) -> Filing:
    """A session's filing once it has `thought`. It is the same object if nothing changes."""
    filing = head.filing
    if thought.title:
        filing = replace(filing, title=one_line(thought.title))
    if thought.labels:
        filing = replace(filing, labels=labels.merged(filing.labels, thought.labels))
    return attributed(head, filing, caller)


def attributed(head: Head, filing: Filing, caller: Caller) -> Filing:
    """Notes that `caller` has written to the session, and what they changed, so that erasing them can find both."""
    if filing is not head.filing:
        old, editors = head.filing.texts, {}
        for key, text in filing.texts.items():
            editor = filing.editors.get(key, head.author) if old.get(key) == text else caller.author
            if (editor or None) != head.author:
                editors[key] = editor or ""
        filing = replace(filing, editors=editors)
    if (person := caller.identity.person) and person != head.author and person not in filing.guests:
        filing = replace(filing, guests=(*filing.guests, person))
    return filing


def one_line(title: str) -> str | None:
    return " ".join(title.split()) or None


def next_number(head: Head) -> int:
    return min(head.branches[head.active].last_number + 1, MAX_COUNT)


def choose_branch(head: Head, thought: Thought) -> tuple[int, str]:
    """The index and name of the thought's branch. A new branch has the index after the last."""
    name = thought.branch_id
    if name is None:
        if not (thought.branch_from_thought and head.steps):
            return head.active, head.branches[head.active].name
        name = _name_by_origin(head, thought)
    index = head.find(name)
    return len(head.branches) if index is None else index, name


def origin_candidates(head: Head, thought: Thought, index: int) -> list[int]:
    """The branches on which to look for `branchFromThought`, in order; none if there is nothing to look up."""
    if not (thought.branch_from_thought and head.steps):
        return []
    if index < len(head.branches):
        return [] if head.branches[index].origin == thought.branch_from_thought else list(head.lineage(index))
    # A new branch has no lineage yet. It grows from where the caller is, or else from the newest branch that fits.
    everywhere = reversed(range(len(head.branches)))
    return list(dict.fromkeys([*head.lineage(head.active), *head.lineage(head.latest), *everywhere]))


def revision_candidates(head: Head, index: int, origin: Reference | None) -> list[int]:
    """The branches on which to look for `revisesThought`, in order."""
    if index < len(head.branches):
        return list(head.lineage(index))
    return list(head.lineage(origin.branch if origin else head.active))


def append(
    head: Head,
    thought: Thought,
    fingerprint: bytes,
    target: tuple[int, str],
    origin: Reference | None,
    revised: Reference | None,
    caller: Caller,
    now: datetime,
) -> tuple[Head, Entry, list[str]]:
    """The next head, the entry to store, and warnings for the caller."""
    limits = caller.identity.limits
    if head.steps >= limits.max_thoughts:
        raise _full(f"{limits.max_thoughts} thoughts (THOUGHTLINE_MAX_THOUGHTS)", "Start a new session")
    index, name = target
    step = head.steps + 1
    branches_from = thought.branch_from_thought if head.steps else None
    grew_from = None
    if index < len(head.branches):
        branch = head.branches[index]
    elif index > limits.max_branches:
        raise _full(f"{limits.max_branches} branches (THOUGHTLINE_MAX_BRANCHES)", "Use one of them")
    else:
        current = head.branches[head.active]
        parent, grew_from = origin or (head.active, current.last_step or None)
        branch = Branch(name, parent, branches_from if origin else None, 0, branches_from or current.last_number)

    number = min(branch.last_number + 1, MAX_COUNT) if thought.thought_number is None else thought.thought_number
    total = thought.total_thoughts or number
    goes_on = thought.next_thought_needed
    if goes_on is None:
        goes_on = thought.total_thoughts is None or number < total
    if number >= total:
        total = min(number + thought.needs_more_thoughts, MAX_COUNT)

    warnings = thought.warnings() if thought.unknown or thought.thought_type else []
    # A 0 means thought 0 only if there is one.
    revises = thought.revises_thought if revised else thought.revises_thought or None
    if revises and not revised:
        warnings.append(_dangling("revisesThought", revises))
    if branches_from and not origin and branches_from != branch.origin:
        warnings.append(_dangling("branchFromThought", branches_from))

    stated = TYPES.get(thought.thought_type.lower()) if thought.thought_type else None
    findings, trail = live.check(thought.thought, step, head.trail)
    entry = Entry(
        step,
        thought.thought,
        number,
        total,
        goes_on,
        name,
        stated or classify(thought.thought, not (goes_on or thought.needs_more_thoughts)),
        now,
        thought.needs_more_thoughts,
        bool(thought.is_revision),
        revises,
        revised.step if revised else None,
        branches_from,
        grew_from,
        findings,
        caller.author,
    )
    after = head.after(entry, index, branch, fingerprint, trail)
    if caller.identity.person or thought.title or thought.labels:
        after.filing = refiled(head, thought, caller)
    return after, entry, warnings


def result(head: Head, entry: Entry, warnings: list[str], duplicate: bool = False) -> ThoughtResult:
    return ThoughtResult(
        head.id,
        entry.thought_number,
        entry.total_thoughts,
        entry.next_thought_needed,
        head.branch_names[1:] if len(head.branches) > 1 else [],
        head.steps,
        entry.branch,
        entry.thought_type,
        warnings,
        entry.findings,
        duplicate,
    )


def _name_by_origin(head: Head, thought: Thought) -> str:
    """`from-N`, then `from-N-2` and so on each time the numbering starts again."""
    branches = {branch.name: branch for branch in head.branches}
    first = name = f"from-{thought.branch_from_thought}"
    if first not in branches:
        return first
    for count in itertools.count(2):
        if (following := f"{first}-{count}") not in branches:
            break
        name = following
    number = thought.thought_number
    restarts = number is not None and number <= branches[name].last_number and not thought.is_revision
    return following if restarts else name


def _dangling(field: str, number: int) -> str:
    return f"{field} is {number}, but no earlier thought on this line of reasoning has that number."


def _full(limit: str, advice: str) -> Failure:
    return Failure(Code.QUOTA_EXCEEDED, f"This session has reached its limit of {limit}. {advice}.")
