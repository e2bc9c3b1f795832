"""The images whose labels are in doubt."""

from collections.abc import Iterator, Sequence

from qbc_reporting.content.blocks import Block, Exhibit, Gallery
from qbc_reporting.content.formatting import answer_text, number
from qbc_reporting.findings import DoubtfulLabel


def doubtful_images(worst: Sequence[DoubtfulLabel]) -> Iterator[Block]:
    exhibits = [
        Exhibit(
            f"{answer_text(d.label)}, or {answer_text(d.predicted)}?",
            f"row {number(d.row + 1)}",
            d.images,
        )
        for d in worst
        if d.images
    ]
    if exhibits:
        yield Gallery(exhibits)
