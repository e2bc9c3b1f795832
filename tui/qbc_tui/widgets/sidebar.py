"""The figures that are always in view: the goal's, the advice on stopping, and the classes."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from textual.content import Content

from qbc_storage.phrases import counted, percent
from qbc_storage.records import StoredClass
from qbc_tui.lines import BLANK, KEY, QUIET, clickable, clip, plain, spread, wrapped
from qbc_tui.widgets.bars import StatePanel

_NAMED_VOTERS = 2


class Sidebar(StatePanel):
    def draw(self, width: int, height: int) -> Sequence[Content]:
        if height < 3:
            return self._brief(width)
        status = self.state.status
        head = (
            []
            if status.complete and not status.incomplete
            else self.state.goal.lines(status, width)
        )
        head = head + wrapped(status.advice.text, width, self._tone)
        tail = self._voters(width) + self._set_aside()
        room = max(2, height - len(head) - len(tail) - 1)
        return [*head, BLANK, *self._counts(width, room), *tail]

    @property
    def _tone(self) -> str:
        return "bold $success" if self.state.status.advice.state == "stop" else ""

    def _brief(self, width: int) -> list[Content]:
        """All of it on two lines, for a narrow window."""
        status = self.state.status
        head = plain(status.advice.text, self._tone)
        if not status.complete:
            head = self.state.goal.brief(status) + " · " + head
        counts = " · ".join(f"{name} {count:,}" for name, count in status.classes.items())
        return [clip(line, width) for line in (head, plain(counts, QUIET))]

    def _counts(self, width: int, room: int) -> list[Content]:
        classes, counts = self.state.classes, self.state.status.classes
        if len(classes) > room:
            classes = sorted(classes, key=lambda stored: -counts.get(stored.name, 0))
            rest = plain(f" and {len(classes) - room + 1:,} more", QUIET)
            more = clickable(plain("c", KEY) + rest, "classes")
            return [*self._bars(classes[: room - 1], width), more]
        bars = self._bars(classes, width)
        described = [
            line
            for bar, stored in zip(bars, classes, strict=True)
            for line in (bar, *_indented(stored.description, width))
        ]
        return described if len(described) <= room else bars

    def _bars(self, classes: Sequence[StoredClass], width: int) -> list[Content]:
        counts = self.state.status.classes
        most = max(counts.values(), default=0)
        digits = len(f"{most:,}")
        names = [plain(stored.name * (stored.name != stored.key)) for stored in classes]
        left = min(max((name.cell_length for name in names), default=0), width - digits - 7)
        length = width - left - digits - 4
        lines = []
        for stored, name in zip(classes, names, strict=True):
            count = counts.get(stored.name, 0)
            bar = "━" * max(count > 0, round(length * count / max(most, 1)))
            start = Content.assemble((f"{stored.key or ' '} ", KEY), _shortened(name.plain, left))
            line = spread(start + plain(f" {bar}", "$primary"), plain(f"{count:,}"), width)
            lines.append(clickable(line, "classes"))
        return lines

    def _voters(self, width: int) -> list[Content]:
        voters, lines = self.state.status.voters, []
        for voter in voters if len(voters) <= _NAMED_VOTERS else ():
            figure = f"{percent(voter.accuracy.estimate)} right" if voter.accuracy else "votes"
            lines.append(plain("v ", KEY) + spread(plain(voter.name), plain(figure), width - 2))
            if voter.wrong:
                lines += _indented(f"about {voter.wrong:,} of its unchecked votes are wrong", width)
        if len(voters) > _NAMED_VOTERS:
            lines.append(plain("v ", KEY) + plain(f"{len(voters)} voters", QUIET))
        return [BLANK, *(clickable(line, "voters") for line in lines)] if lines else []

    def _set_aside(self) -> list[Content]:
        status = self.state.status
        entries = [
            (status.skipped, "k", f"{status.skipped:,} skipped", "skipped"),
            (status.flagged, "F", f"{status.flagged:,} flagged", "flagged"),
            (status.conflicts, "x", counted(status.conflicts, "conflict"), "conflicts"),
        ]
        lines = [
            clickable(Content.assemble((key, KEY), (f" {text}", QUIET)), action)
            for count, key, text, action in entries
            if count
        ]
        return [BLANK, *lines] if lines else []


def _shortened(name: str, width: int) -> Content:
    """Cut in the middle, since long names often differ only at the end."""
    if cell_len(name) > width > 6:
        tail = set_cell_size(name[::-1], width // 2)[::-1]
        name = f"{set_cell_size(name, width - width // 2 - 1)}…{tail}"
    return clip(plain(name), width, pad=True)


def _indented(text: str, width: int) -> list[Content]:
    lines = wrapped(text, width - 2, QUIET) if text else []
    return [Content("  ") + line for line in lines[:3]]
