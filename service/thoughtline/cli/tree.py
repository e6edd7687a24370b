"""Walks a session depth first, so that each branch is drawn under the step that it grew from."""

from collections import defaultdict
from collections.abc import Sequence

from thoughtline.cli.screen import Screen
from thoughtline.exports import terminal
from thoughtline.exports.typesetting import Line
from thoughtline.store.sessions.history import History
from thoughtline.store.sessions.session import Session


class Tree:
    def __init__(self, history: History, session: Session, screen: Screen) -> None:
        self._history = history
        self._session = session
        self._screen = screen
        self._offshoots: defaultdict[int | None, list[int]] = defaultdict(list)
        """The branches that grew from each step, or from none."""

    async def draw(self) -> None:
        for index in range(1, len(self._session.head.branches)):
            (first,) = await anext(self._history.entries(self._session, branch=index, chunk=1))
            self._offshoots[first.branch_from_step].append(index)
        await self._draw_offshoots([0], None)
        await self._draw_branch([0])

    async def _draw_branch(self, lanes: Sequence[int]) -> None:
        last, width = self._session.head.branches[lanes[-1]].last_step, self._screen.width
        async for entries in self._history.entries(self._session, branch=lanes[-1]):
            lines: list[Line] = []
            for entry in entries:
                forks = entry.step in self._offshoots
                lines += terminal.node(entry, lanes, width, goes_on=forks or entry.step != last)
                if forks:
                    self._screen.draw(lines)
                    lines = []
                    await self._draw_offshoots(lanes, entry.step)
            self._screen.draw(lines)

    async def _draw_offshoots(self, lanes: Sequence[int], step: int | None) -> None:
        for index in self._offshoots.get(step, ()):
            self._screen.draw([terminal.fork([*lanes, index], self._session.head.branches[index].name)])
            await self._draw_branch([*lanes, index])
