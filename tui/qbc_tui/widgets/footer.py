"""The line of keys at the foot of every screen, made from the screen's bindings."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content

from qbc_tui.lines import KEY, clickable
from qbc_tui.widgets.panel import Panel

_GAP = Content("  ")
_KEPT = 2  # the last keys, which lead to the help and the way out


def key_name(binding: Binding) -> str:
    return binding.key_display or binding.key.split(",")[0]


class KeyFooter(Panel):
    """Textual's Footer takes 15 times the CPU time, and in a narrow window loses help and quit."""

    def draw(self, width: int, height: int) -> Sequence[Content]:
        screen = self.screen
        declared = [b for b in screen.BINDINGS if isinstance(b, Binding) and b.show]
        parts = [
            clickable(Content.assemble((key_name(b), KEY), f" {b.description}"), b.action)
            for b in declared
            if screen.check_action(b.action.partition("(")[0], ())
        ]
        while len(parts) > _KEPT and _GAP.join(parts).cell_length > width:
            del parts[-_KEPT - 1]
        return [_GAP.join(parts)]
