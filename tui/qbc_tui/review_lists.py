"""Lists of items that a person goes through beside the queue."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from qbc_labeling.ledger.items import Item
from qbc_labeling.session import Session

_MOST_HITS = 200


@dataclass
class ReviewList:
    title: str
    items: list[Item]
    if_empty: str = ""
    position: int = 0
    words: Sequence[str] = ()  # to highlight
    answers: Mapping[int, Mapping[str, object]] = field(default_factory=dict)  # row → who → label

    def go_to(self, row: int | None) -> bool:
        rows = [item.row for item in self.items]
        if row is None or row not in rows:
            return False
        self.position = rows.index(row)
        return True


def search(session: Session, words: str, check: Callable[[], None]) -> ReviewList:
    """``check`` is called between pages, and may raise to stop the search."""

    def cancelled() -> bool:
        check()
        return False

    hits, count = session.browse.search_and_count(words, _MOST_HITS, cancelled)
    title = f"search for “{words}”"
    if count != len(hits):
        title = f"{count:,} hits for “{words}”" if count else f"first hits for “{words}”"
    nothing = f"No unlabelled item holds “{words}”."
    return ReviewList(title, hits, nothing, words=words.split())


def skipped(session: Session) -> ReviewList:
    return ReviewList("skipped items", session.browse.skipped(), "No item is skipped.")


def predicted(session: Session, name: str) -> ReviewList:
    nothing = f"The last round predicted {name} for no unlabelled item."
    return ReviewList(f"predicted {name}", session.browse.predicted(name), nothing)


def overruled(session: Session, voter: str) -> ReviewList:
    nothing = f"The last round went against {voter} on no unlabelled item."
    return ReviewList(f"against {voter}", session.browse.overruled(voter), nothing)


def doubtful(session: Session) -> ReviewList:
    nothing = _why_no_doubts(session)  # first, since a round may end while the list is made
    return ReviewList("second look", session.browse.doubtful(), nothing)


def _why_no_doubts(session: Session) -> str:
    status = session.status()
    if not status.labelled:
        return "There is no label to look at yet."
    # Under a ranking, the list fits a committee of its own.
    if not session.view.is_ranked and (
        not status.rounds or 2 * status.labels_since > status.labelled
    ):
        return "The committee is still training on these labels; press l again in a moment."
    return "The committee doubts no label so far."


def nearest(session: Session, name: str) -> ReviewList:
    nothing = f"No earlier label is near {name} yet; give it an example or a description first."
    return ReviewList(f"near {name}", session.browse.nearest(name), nothing)


def conflicts(session: Session) -> ReviewList:
    found = session.browse.conflicts()
    answers = {conflict.item.row: conflict.answers for conflict in found}
    return ReviewList("conflicts", [c.item for c in found], "No labels conflict.", answers=answers)
