"""What is said about the item on show: its title, its marks, and what Enter would do."""

from textual.content import Content

from qbc_labeling.ledger.items import Item
from qbc_storage.phrases import counted
from qbc_tui.desk import Desk
from qbc_tui.widgets.item import Framing
from qbc_tui.widgets.panel import KEY, QUIET, clickable, plain
from qbc_tui.wording import row_name


def framing(desk: Desk, suggested: str | None) -> Framing:
    remarks = _remarks(desk, desk.item, suggested) if desk.item else []
    if desk.unsaved or desk.away:
        return Framing(_title(desk), "trouble", remarks)
    return Framing(_title(desk), "list" if desk.walk else "queue", remarks)


def _title(desk: Desk) -> str:
    if desk.item is None:
        return "waiting" if desk.away or desk.held else "done"
    parts = [row_name(desk.item.row)]
    if desk.walk:
        parts += [f"{desk.walk.position + 1} of {len(desk.walk.items)}", desk.walk.title]
    if desk.item.copies > 1:
        parts.append(f"{desk.item.copies:,} copies")
    if desk.item.flagged:
        parts.insert(1, "⚑ flagged")
    return " · ".join(parts)


def suggestion(item: Item, asked_for: bool) -> str | None:
    """The committee's class, where it is to be shown."""
    wanted = asked_for or item.reason in ("predicted", "doubtful")
    return item.ranking[0] if wanted and item.ranking and not item.blind else None


def _remarks(desk: Desk, item: Item, suggested: str | None) -> list[Content]:
    lines = [plain("note: ", QUIET) + plain(item.note, "italic")] if item.note else []
    if desk.walk and (answers := desk.walk.answers.get(item.row)):
        said = (plain(f"{who}: ", QUIET) + plain(name, "bold") for who, name in answers.items())
        lines += [Content("   ").join(said), plain("A class's key settles it.", QUIET)]
    elif item.label and desk.walk:
        lines.append(_offer("labelled", item.label, "keeps it"))
        if suggested and suggested != item.label:
            lines.append(plain("the committee says ", QUIET) + plain(suggested, "bold $warning"))
    elif suggested and item.reason == "predicted" and item.score is not None:
        lines.append(_offer("predicted", f"{suggested} ({item.score:.0%})", "confirms"))
    elif suggested:
        lines.append(_offer("the committee suggests", suggested, "accepts"))
    return lines


def ending(desk: Desk) -> str:
    """What stands in the item's place when there is none."""
    if desk.away:
        return "The next item will come when the session can be reached."
    ways = ["e exports the labels.", "h shows the history.", "q quits."]
    if desk.status.skipped:
        ways.insert(0, f"k goes back to {counted(desk.status.skipped, 'skipped item')}.")
    if desk.status.conflicts:
        ways.insert(0, f"x settles {counted(desk.status.conflicts, 'conflict')}.")
    held = [
        f"{counted(count, 'item')} {'is' if count == 1 else 'are'} with {who}, and may come here."
        for who, count in desk.held.items()
    ]
    head = "No item is left for you just now." if held else "No item is left in the queue."
    return "\n".join([head, *held, "", *ways])


def _offer(what: str, name: str, effect: str) -> Content:
    offer = Content.assemble(
        (f"{what} ", QUIET), plain(name, "bold $accent"), "   ", ("enter", KEY), f" {effect}"
    )
    return clickable(offer, "accept")
