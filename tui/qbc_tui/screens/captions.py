"""What is said about the item on show: its title, its marks, and what Enter would do."""

from textual.content import Content

from qbc_storage.phrases import counted
from qbc_tui.answers.base import Asked
from qbc_tui.lines import QUIET, plain
from qbc_tui.state import ScreenState
from qbc_tui.widgets.item import Frame
from qbc_tui.wording import row_name


def frame(state: ScreenState, asked: Asked | None) -> Frame:
    captions = _captions(state, asked) if asked else []
    if state.unsaved or state.disconnected:
        return Frame(_title(state), "trouble", captions)
    return Frame(_title(state), "list" if state.review else "queue", captions)


def _title(state: ScreenState) -> str:
    if state.labels_to_check:
        return "check these labels?"
    if state.item is None:
        return "waiting" if state.disconnected or state.held else "done"
    parts = [row_name(state.item.row)]
    if state.review:
        parts += [f"{state.review.position + 1} of {len(state.review.items)}", state.review.title]
    if state.item.copies > 1:
        parts.append(f"{state.item.copies:,} copies")
    if state.item.flagged:
        parts.insert(1, "⚑ flagged")
    return " · ".join(parts)


def _captions(state: ScreenState, asked: Asked) -> list[Content]:
    item = asked.item
    lines = [plain("note: ", QUIET) + plain(item.note, "italic")] if item.note else []
    if state.review and (answers := state.review.answers.get(item.row)):
        said = (plain(f"{who}: ", QUIET) + plain(name, "bold") for who, name in answers.items())
        lines.append(Content("   ").join(said))
    return lines + state.input.captions(asked)


def ending(state: ScreenState) -> str:
    """What stands in the item's place when there is none."""
    if state.disconnected:
        return "The next item will come when the session can be reached."
    ways = ["e exports the labels.", "h shows the history.", "q quits."]
    if state.status.skipped:
        ways.insert(0, f"k goes back to {counted(state.status.skipped, 'skipped item')}.")
    if state.status.conflicts:
        ways.insert(0, f"x settles {counted(state.status.conflicts, 'conflict')}.")
    if state.labels_to_check:
        offer = (
            "v checks them: they become votes, you are asked about the doubtful ones, and qbc "
            "says how many are wrong. They stay in their own column."
        )
        return "\n".join(["Every row has a label already.", "", offer, "", *ways])
    held = [
        f"{counted(count, 'item')} {'is' if count == 1 else 'are'} with {who}, and may come here."
        for who, count in state.held.items()
    ]
    head = "No item is left for you just now." if held else "No item is left in the queue."
    return "\n".join([head, *held, "", *ways])
