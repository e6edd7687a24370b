"""Sessions and thoughts as lines for a terminal. A line is made of segments, so no text is ever read as markup."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style

from thoughtline.caller import DEFAULT_SCOPE
from thoughtline.exports import structure, typesetting, wording
from thoughtline.exports.typesetting import Line
from thoughtline.thinking.summary import Listing, Summary
from thoughtline.thinking.thought import TRUNK, Entry

NARROWEST = 30

_LINE_BREAKS = str.maketrans("\N{LINE SEPARATOR}\N{PARAGRAPH SEPARATOR}", "\n\n")
_BOLD, _DIM, _ALERT, _NOTE = map(Style.parse, ("bold", "dim", "red", "yellow"))
_LANES = [Style(color=name) for name in ("blue", "magenta", "cyan", "green", "yellow")]
_STATUSES = {"active": Style(color="green"), "completed": _DIM}
_TYPES = {"insight": Style.parse("bold yellow"), "conclusion": Style.parse("bold green")}


def table(sessions: Sequence[Listing], width: int | None) -> Iterator[Line]:
    """In a pipe a session has one line, with tabs before its facts and its match. A terminal gets those below it."""
    columns = "{:<35}  ", "{:<9}  ", "{:>5}  ", "{:<16}  "
    heading = "".join(columns).format("ID", "STATUS", "STEPS", "UPDATED")
    has_room = not width or width - len(heading) >= NARROWEST
    yield [Segment(f"{heading}TITLE" if has_room else heading.rstrip(), _BOLD)]
    for each in sessions:
        values = each.id, each.status, each.step_count, f"{each.updated_at.astimezone():%Y-%m-%d %H:%M}"
        cells = zip(columns, values, (_DIM, _STATUSES[each.status], None, _DIM), strict=True)
        row = [Segment(column.format(value), style) for column, value, style in cells]
        title, facts = wording.title(each.title), _facts(each)
        match = wording.one_line(f"step {each.match.step}: {structure.plain(each.match.text)}") if each.match else ""
        if not width:
            yield [*row, Segment(f"{title}\t{facts}\t{match}".rstrip())]
            continue
        yield [*row, Segment(_cut(title, width - len(heading)))] if has_room else row
        for text, style in (("" if has_room else title, None), (facts, _DIM), (match, _NOTE)):
            if text:
                yield from typesetting.wrapped([Segment(f"  {text}", style)], max(NARROWEST, width), hang=2)


def heading(summary: Summary) -> list[Line]:
    about = [summary.session_id, summary.status, wording.counted(summary.total_steps, "step"), _facts(summary)]
    return [[Segment(wording.title(summary.title), _BOLD)], [Segment(" · ".join(filter(None, about)), _DIM)], []]


def rail(lanes: Sequence[int]) -> Line:
    """The lines of the branches that run past a step, each known by its index."""
    return [Segment("│ ", _lane(lane)) for lane in lanes]


def fork(lanes: Sequence[int], name: str) -> Line:
    """Where the last of `lanes` leaves the one before it."""
    *outer, parent, lane = lanes
    label = Segment(f"─╮ {wording.one_line(name)}", _lane(lane) + _BOLD)
    return [*rail(outer), Segment("├", _lane(parent)), label]


def node(entry: Entry, lanes: Sequence[int], width: int | None, *, goes_on: bool) -> Iterator[Line]:
    """A step on the last of `lanes`."""
    yield [*rail(lanes[:-1]), Segment("● ", _lane(lanes[-1])), *_label(entry)]
    yield from _body(entry, rail(lanes) if goes_on else [*rail(lanes[:-1]), Segment("  ")], width)


def arrival(session_id: str, entry: Entry, width: int | None) -> Iterator[Line]:
    """A thought among those of other sessions."""
    branch = [] if entry.branch == TRUNK else [Segment(f"  on {wording.one_line(entry.branch)}", _LANES[1])]
    yield [Segment(f"{entry.created_at.astimezone():%H:%M:%S}  {session_id}  ", _DIM), *_label(entry), *branch]
    yield from _body(entry, [Segment("  ")], width)


def notice(text: str) -> Line:
    return [Segment(wording.one_line(text), _DIM)]


def _facts(session: Listing | Summary) -> str:
    facts = [
        session.scope != DEFAULT_SCOPE and f"in {session.scope}",
        session.author and f"by {session.author}",
        not session.shared and "private",
        session.finding_count and wording.counted(session.finding_count, "finding"),
        *wording.labels(session.labels),
    ]
    return wording.one_line(" · ".join(fact for fact in facts if isinstance(fact, str)))


def _cut(text: str, room: int) -> str:
    return text if cell_len(text) <= room else f"{set_cell_size(text, room - 1)}…"


def _lane(index: int) -> Style:
    return _LANES[index and 1 + (index - 1) % (len(_LANES) - 1)]


def _label(entry: Entry) -> Line:
    label = [Segment(f"{entry.step} ", _BOLD), Segment(entry.thought_type, _TYPES.get(entry.thought_type, _DIM))]
    if revision := wording.revision(entry):
        label.append(Segment(f"  ↺ {revision}", _NOTE))
    return label


def _body(entry: Entry, margin: Line, width: int | None) -> Iterator[Line]:
    """On a terminal the thought's Markdown is laid out. A pipe, which has no `width`, gets it as it was written."""
    text = wording.visible(entry.thought).translate(_LINE_BREAKS).strip("\n")
    findings = [
        [Segment(wording.one_line(f"! {wording.kind(each)}: {each.message}"), _ALERT)] for each in entry.findings
    ]
    if width:
        room = max(NARROWEST, width - Segment.get_line_length(margin))
        lines = [*typesetting.markdown(text, room)]
        lines += [part for finding in findings for part in typesetting.wrapped(finding, room, hang=2)]
    else:
        lines = [*([Segment(line)] for line in text.split("\n")), *findings]
    return ([*margin, *line] for line in lines)
