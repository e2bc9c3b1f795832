"""Tags: each key toggles one, and Enter confirms them all."""

from collections.abc import Mapping
from typing import Any, ClassVar

from textual.content import Content

from qbc_labeling.answers.tags import TagNames
from qbc_labeling.ledger.items import Item
from qbc_tui.answers.base import AnswerInput, Asked, committee_says, offer
from qbc_tui.lines import QUIET, plain


class TagInput(AnswerInput):
    """The tags start from the item's label, or else from a suggestion that is on show."""

    first_hint = "A key toggles its tag, and enter confirms."
    noun, picker_key, picks_several = "tag", "space", True
    key_help: ClassVar[Mapping[str, str]] = {
        "digit": "Toggle that tag",
        "pick": "Toggle tags by name",
        "accept": "Confirm the tags, or none",
        "undo": "Take back toggles, or undo",
    }

    def __init__(self) -> None:
        self._item: Item | None = None
        self._set: dict[int, bool] = {}  # by id, which a renaming leaves alone

    def press(self, asked: Asked, name: str) -> None:
        chosen = self.chosen(asked)
        self._set |= {tag.id: name not in chosen for tag in asked.classes if tag.name == name}

    def on_enter(self, asked: Asked) -> TagNames:
        return self.chosen(asked)

    def chosen(self, asked: Asked) -> TagNames:
        item = asked.item
        if item != self._item:
            self._item, self._set = item, {}
        start = (asked.suggested or ()) if item.label is None else item.label
        return TagNames(t.name for t in asked.classes if self._set.get(t.id, t.name in start))

    def clear(self) -> bool:
        pressed, self._set = bool(self._set), {}
        return pressed

    def changed(self, label: Any, name: str) -> TagNames:
        old = label or []
        return TagNames([tag for tag in old if tag != name] + [name] * (name not in old))

    def captions(self, asked: Asked) -> list[Content]:
        item, suggested, chosen = asked.item, asked.suggested, self.chosen(asked)
        lines = []
        if item.unknown:
            new = plain(TagNames(item.unknown), "bold $warning")
            lines.append(plain("new since this answer: ", QUIET) + new)
        if item.label not in (None, chosen) and item.reason != "conflict":
            lines.append(plain("labelled ", QUIET) + plain(item.label, "bold"))
        if suggested not in (None, chosen):
            lines.append(committee_says(suggested))
        what = "the committee suggests" if item.label is None and suggested == chosen else "tags:"
        return [*lines, offer(what, chosen, "settles" if item.reason == "conflict" else "confirms")]
