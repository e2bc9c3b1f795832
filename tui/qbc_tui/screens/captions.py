"""What is said about the item on show: its title, its marks, and what Enter would do."""

from textual.content import Content

from qbc_labeling.ledger.items import Item
from qbc_storage.phrases import counted
from qbc_tui.lines import KEY, QUIET, clickable, plain
from qbc_tui.state import ScreenState
from qbc_tui.widgets.item import Frame
from qbc_tui.wording import row_name


def frame(state: ScreenState, suggested: str | None) -> Frame:
    captions = _captions(state, state.item, suggested) if state.item else []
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


def suggestion(item: Item, asked_for: bool) -> str | None:
    """The committee's class, where it is to be shown."""
    wanted = asked_for or item.reason in ("predicted", "doubtful")
    return item.ranking[0] if wanted and item.ranking and not item.blind else None


def _captions(state: ScreenState, item: Item, suggested: str | None) -> list[Content]:
    lines = [plain("note: ", QUIET) + plain(item.note, "italic")] if item.note else []
    if state.review and (answers := state.review.answers.get(item.row)):
        said = (plain(f"{who}: ", QUIET) + plain(name, "bold") for who, name in answers.items())
        lines += [Content("   ").join(said), plain("A class's key settles it.", QUIET)]
    elif item.label and state.review:
        lines.append(_offer("labelled", item.label, "keeps it"))
        if suggested and suggested != item.label:
            lines.append(plain("the committee says ", QUIET) + plain(suggested, "bold $warning"))
    elif suggested and item.reason == "predicted" and item.score is not None:
        lines.append(_offer("predicted", f"{suggested} ({item.score:.0%})", "confirms"))
    elif suggested:
        lines.append(_offer("the committee suggests", suggested, "accepts"))
    return lines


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


def _offer(what: str, name: str, effect: str) -> Content:
    offer = Content.assemble(
        (f"{what} ", QUIET), plain(name, "bold $accent"), "   ", ("enter", KEY), f" {effect}"
    )
    return clickable(offer, "accept")
