"""The labeling screen, under two lines that say what the demo's task is and what to watch."""

from textual.app import ComposeResult
from textual.content import Content

from qbc_labeling.goals.base import Status
from qbc_tui.lines import wrapped
from qbc_tui.screens.labeling import LabelScreen
from qbc_tui.widgets.panel import Lines

_FIRST_ANSWERS, _ENOUGH_ANSWERS = 12, 40


class DemoScreen(LabelScreen):
    DEFAULT_CSS = "DemoScreen > Lines { padding: 0 1; }"

    def compose(self) -> ComposeResult:
        self._guide = Lines(self._guide_lines)
        for part in super().compose():
            yield part
            if part is self.top:
                yield self._guide

    def show(self) -> None:
        super().show()
        self._guide.redraw()

    def _guide_lines(self, width: int) -> list[Content]:
        return wrapped(_guide(self.state.status), width, "$accent")


def _guide(status: Status) -> str:
    if status.labelled < _FIRST_ANSWERS:
        return (
            f"Classify {status.items:,} handwritten digits by answering about {_ENOUGH_ANSWERS}: "
            "qbc learns the rest. Press the digit that you see, or s if you can't read it."
        )
    if status.labelled < _ENOUGH_ANSWERS:
        return (
            "Watch the accuracy: it is qbc's estimate for the digits that you have not seen. "
            "The digits get harder, since it asks about those that it is unsure of."
        )
    check = "press q, and qbc checks its work against the true digits."
    if status.advice.state == "stop":
        return f"That is enough: {check}"
    return f"For a first result, {check} For a better one, go on until it says that you can stop."
