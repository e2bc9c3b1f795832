"""One class for an item: its key is the whole answer."""

from typing import Any

from textual.content import Content

from qbc_labeling.ledger.items import Item
from qbc_tui.answers.base import AnswerInput, Asked, committee_says, offer
from qbc_tui.lines import QUIET, plain


class ClassInput(AnswerInput):
    first_hint = "Press a class's key."
    noun, picker_key, picks_several = "class", "enter", False

    def press(self, asked: Asked, name: str) -> str:
        return name

    def on_enter(self, asked: Asked) -> Any:
        item = asked.item
        kept = item.label if asked.in_list and item.reason != "conflict" else None
        return kept or asked.suggested

    def changed(self, label: Any, name: str) -> str:
        return name

    def captions(self, asked: Asked) -> list[Content]:
        item, _, suggested, in_list = asked
        if item.reason == "conflict":
            return [plain("A class's key settles it.", QUIET)]
        if item.label and in_list:
            differs = suggested not in (None, item.label)
            return [
                offer("labelled", item.label, "keeps it"),
                *[committee_says(suggested)] * differs,
            ]
        if suggested and item.reason == "predicted" and item.score is not None:
            return [offer("predicted", f"{suggested} ({item.score:.0%})", "confirms")]
        return [offer("the committee suggests", suggested, "accepts")] if suggested else []

    def split_over(self, item: Item) -> str:
        return f", between {item.ranking[0]} and {item.ranking[1]}" if item.ranking[1:] else ""
