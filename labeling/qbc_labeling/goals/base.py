"""The contract of a goal, and the status in which it states how the session stands."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Protocol

from qbc_labeling.answers.base import AnswerType
from qbc_labeling.estimates.intervals import Advice, Estimate
from qbc_labeling.estimates.voter_figures import VoterFigures
from qbc_labeling.ledger.class_changes import REGROUPING
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.settings import Settings
from qbc_storage.phrases import counted
from qbc_storage.records import Ask, Round
from qbc_storage.store import Transaction

if TYPE_CHECKING:
    from qbc_labeling.learners.base import Fit, RoundInput
    from qbc_labeling.learners.pool import StoredPool
    from qbc_labeling.ledger.freezes import Frozen
    from qbc_plugin.arrays import Floats, Ints

Ranking = Callable[["RoundInput"], list[Ask]]
Coverage = Literal["none", "some", "all"]  # of the unlabelled rows, those that an export predicts
_SETBACKS = ("undo", "redo", "settle", "import", "set_columns", "undo_add", *REGROUPING)


@dataclass(frozen=True)
class Progress:
    """How far a goal has come. A goal with figures of its own adds them in a subclass."""

    kind: str
    reached: bool

    @property
    def caveat(self) -> str:
        """Why the estimated sizes of the classes cannot be trusted yet. Empty if they can."""
        return ""


@dataclass(frozen=True)
class Status:
    items: int  # rows imported
    labelled: int  # rows with a human or imported label of their own
    complete: bool  # every row has a label, its own or a copy's
    classes: dict[str, int]
    skipped: int
    flagged: int
    conflicts: int
    audited: int
    accuracy: Estimate | None
    baseline: float | None  # what guessing the commonest class would score
    labels_since: int  # how many labels old the accuracy and the advice are
    stale: bool  # rows or classes have changed since the figure, or classes since most audit items
    advice: Advice
    rounds: int
    goal: Progress
    answered: int = 0  # of the labelled rows, those that a person answered here
    voters: Sequence[VoterFigures] = ()  # as the last round found them
    measure: str = "accuracy"  # what ``accuracy`` and ``baseline`` are: "F1" for tags
    incomplete: int = 0  # rows whose label is older than a tag that the goal needs to know of


class Plan(NamedTuple):
    """What a goal makes of a fit. A report that only wants the figures never orders the queue."""

    figures: dict[str, Any]  # saved with the round, as JSON
    queue: Callable[[], list[Ask]]
    # Does any further slow work, and returns what saves it together with the round.
    prepare: Callable[[], Callable[[Transaction], None]] = lambda: lambda _: None


class Predictions(Protocol):
    def predict(self, rows: Ints) -> tuple[Ints, Floats]:
        """The answer's code and the confidence, for each of the session's ``rows``."""


class Goal(Protocol):
    """All but the planner, ranking and predictions run at a key press, so they must be quick."""

    screens_records: ClassVar[bool] = (
        False  # whether a session made for it takes near-copies for copies
    )

    def __init__(self, settings: Settings) -> None: ...

    @staticmethod
    def classes(chosen: dict[str, Any], answers: AnswerType) -> list[str]:
        """Those of a new session that is given none."""
        return []

    @staticmethod
    def adopt(tx: Transaction, chosen: dict[str, Any], earlier: dict[str, Any]) -> dict[str, Any]:
        """The goal as it is saved, from the options ``chosen`` and the goal that they replace."""
        return chosen

    def draw(self, tx: Transaction, requested: bool) -> int | None:
        """Draw an item at random, if one is due or the person has ``requested`` it."""

    def needs(self, classes: ClassSet) -> Collection[int]:
        """The classes of which every label must speak. One that is older is asked again."""
        return ()

    def spacing(self, latest: Round) -> int:
        """The answers from this round to the next: 0 if it was made for another goal."""

    def is_urgent(self, tx: Transaction, latest: Round) -> bool:
        """Whether an answer since this round calls for the next at once."""
        return False

    def ranking(self, tx: Transaction, pool: StoredPool) -> Ranking | None:
        """An order of its own, for which a round need fit no committee."""
        return None

    def planner(self, tx: Transaction, labels: int) -> Callable[[Fit], Plan]:
        """Read what a round needs, in the transaction that its fit is made from."""

    def judge(self, tx: Transaction, latest: Round | None, counts: Status) -> Status:
        """Add the figures, the advice and the progress to a status that has only its counts.

        Its advice already has a text where no item is left to ask.
        """

    def sentences(self, status: Status) -> list[str]:
        """The headline figure in words, without the advice."""

    def for_readers(self, tx: Transaction, status: Status, coverage: Coverage) -> list[str]:
        """What an export can be trusted for, to someone who has never seen the session."""

    def predictions(self, tx: Transaction) -> Frozen | None:
        """Those that an export must hold, in place of the current fit's."""
        return None

    def export_notices(self, tx: Transaction, status: Status, all_predictions: bool) -> list[str]:
        """What to tell someone who exports the predictions, or only the surer ones."""
        return []

    def losses(self, before: Status, after: Status) -> list[str]:
        """Warnings of what an added file has cost the goal."""
        return []


def only_new_labels(tx: Transaction, latest: Round, counts: Status) -> bool:
    """Whether nothing has happened since the round that could weaken what it proved."""
    return (latest.item_count, latest.labels + counts.labels_since) == (
        counts.items,
        counts.labelled,
    ) and not tx.counts.since_round(_SETBACKS)


def last_incomplete(goal: Goal, classes: ClassSet) -> int:
    """The last event whose answer the goal cannot use; 0 if there is none."""
    return max((classes.late.get(class_id, 0) for class_id in goal.needs(classes)), default=0)


def incomplete_advice(counts: Status) -> Advice:
    rows = counted(counts.incomplete, "row")
    return Advice("go_on", f"A tag is newer than the answer on {rows}, which must be given again.")
