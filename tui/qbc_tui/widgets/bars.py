"""The lines above and below the item: progress, the classes' keys, and what has just happened."""

from collections.abc import Sequence

from textual.content import Content

from qbc_labeling.ledger.items import Item
from qbc_labeling.session import DEFAULT_ANNOTATOR
from qbc_storage.phrases import counted
from qbc_tui.lines import KEY, QUIET, clickable, clip, flow, plain, spread, wrap
from qbc_tui.presenter import Presenter
from qbc_tui.state import Answer, Notice, ScreenState
from qbc_tui.widgets.panel import Panel
from qbc_tui.wording import row_name

_TONES = {"plain": ("", ""), "warning": ("! ", "$warning"), "error": ("✗ ", "bold $error")}
_CAP = "bold reverse $primary"
_ON = "bold $success"
_LONGEST_NAME = 32
_MOST_LINES = 6


class StatePanel(Panel):
    def __init__(self, state: ScreenState, presenter: Presenter) -> None:
        super().__init__()
        self.state, self.presenter = state, presenter

    def snippet(self, item: Item) -> Content:
        return plain(self.presenter(item).snippet or row_name(item.row), QUIET)


class TopBar(StatePanel):
    activity = ""  # what the rounds are doing

    def draw(self, width: int, height: int) -> Sequence[Content]:
        session, status, pace = self.state.session, self.state.status, self.state.pace
        facts = f" · {status.labelled:,} of {status.items:,} labelled"
        if pace is not None:
            facts += f" · {pace:,.0f} a minute" if pace >= 1 else f" · {60 * pace:.0f} an hour"
        done = f"round {status.rounds:,}" if status.rounds else ""
        right = plain(f"● {self.activity}", "$accent") if self.activity else plain(done, QUIET)
        who = "" if session.annotator == DEFAULT_ANNOTATOR else f"{session.annotator} · "
        name = plain(who + session.view.name, "bold")
        room = max(12, width - len(facts) - max(right.cell_length, 18) - 1)
        left = clip(name, room) + facts
        return [spread(left, right, width) if left.cell_length + 8 < width else left]


class ClassKeys(StatePanel):
    chosen: Sequence[str] = ()  # the tags that are toggled on

    def draw(self, width: int, height: int) -> Sequence[Content]:
        classes = self.state.classes
        keyed = [stored for stored in classes if stored.key]
        longest = _LONGEST_NAME if keyed[4:] else width
        parts = []
        for stored in keyed:
            on = stored.name in self.chosen
            name = clip(plain(f" {stored.name}" * (stored.name != stored.key), _ON * on), longest)
            cap = (
                plain(f"✓{stored.key} ", f"reverse {_ON}") if on else plain(f" {stored.key} ", _CAP)
            )
            parts.append(clickable(cap + name, "digit", stored.key))
        if len(keyed) == len(classes):
            return flow(parts, width, "  ")
        opener = f" {self.state.input.picker_key} "
        choose = Content.assemble(
            (opener, _CAP), f" choose among {counted(len(classes), self.state.input.noun)}"
        )
        return flow([clickable(choose, "pick"), *parts], width, "  ")[: 2 if width < 120 else 3]


class Messages(StatePanel):
    warning = ""  # from the import or the rounds
    waiting = ""  # what is taking a while

    def draw(self, width: int, height: int) -> Sequence[Content]:
        lines = _notice(Notice(self.warning, "warning"), width) if self.warning else []
        if self.state.new_class and not self.state.review:
            name = plain(f" reviews the earlier labels nearest to {self.state.new_class}")
            lines.append(clickable(clip(plain("o", KEY) + name, width), "nearest"))
        if notice := Notice(self.waiting) if self.waiting else self.state.notice:
            return lines + _notice(notice, width)
        if self.state.answers:
            last = self.state.answers[-1]
            outcome = clip(plain(" → ", QUIET) + _outcome(last), width // 2)
            start = plain("last: ", QUIET) + self.snippet(last.item)
            return [*lines, clip(start, width - outcome.cell_length) + outcome]
        if self.state.item is None:
            return [*lines, plain("")]
        first = self.state.input.first_hint if self.state.classes else "Press n to add a class."
        return [*lines, plain(f"{first} Every answer is saved at once.", QUIET)]


class NearbyItems(StatePanel):
    """For a tall window: what comes next in a list, or else the answers before the last."""

    def on_show(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> Sequence[Content]:
        review = self.state.review
        title = " next in this list " if review else " earlier answers "
        if title != self.border_title:
            self.border_title = title
        if review is None:
            rows = [(_outcome(a), a.item) for a in self.state.answers[-2 : -height - 2 : -1]]
        else:
            coming = review.items[review.position + 1 :][:height]
            rows = [
                (plain("" if item.label is None else item.label, "bold"), item) for item in coming
            ]
        left = min(
            max((label.cell_length + 2 for label, _ in rows if label), default=0), width // 3
        )
        lines = [clip(clip(a, left, pad=True) + self.snippet(item), width) for a, item in rows]
        return [clickable(line, "move", n) for n, line in enumerate(lines, 1)] if review else lines


def _outcome(answer: Answer) -> Content:
    return plain("skipped", "bold") if answer.label is None else plain(answer.label, _ON)


def _notice(notice: Notice, width: int) -> list[Content]:
    sign, style = _TONES[notice.tone]
    return wrap(plain(sign + notice.text, style), width)[:_MOST_LINES]
