"""What screens, reports and exports may read of a session. Nothing here changes a label."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import PurePath
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from qbc_labeling.goals import goal_of, is_ranked
from qbc_labeling.goals.base import Status
from qbc_labeling.ledger.class_changes import regrouped_since
from qbc_labeling.ledger.classes import ClassSet
from qbc_labeling.ledger.draws import settled_draws
from qbc_labeling.ledger.voters import read_voters
from qbc_labeling.loop.status import read_status
from qbc_labeling.model.voter import Voters
from qbc_labeling.settings import Settings
from qbc_plugin.errors import QbcError
from qbc_storage.location import Location
from qbc_storage.records import Draw, Event, Round, State, StoredItem
from qbc_storage.store import Store, Transaction

if TYPE_CHECKING:
    from qbc_labeling.learners.base import Fit
    from qbc_labeling.ledger.freezes import Frozen
    from qbc_labeling.ledger.round_votes import Votes
    from qbc_labeling.loop.rounds import RoundResult, RoundRunner
    from qbc_labeling.loop.snapshots import Snapshot
    from qbc_plugin.arrays import Ints

_NAMED_VOTERS = 3


class Ranked(NamedTuple):
    class_id: int | None
    items: list[int]  # the unlabelled ones, from the likeliest down


class SessionView:
    def __init__(self, store: Store, runner: Callable[[], RoundRunner]) -> None:
        self._store, self._runner = store, runner
        self.read: Callable[[], AbstractContextManager[Transaction]] = store.read
        with store.read() as tx:
            self.settings = Settings.load(tx)

    @property
    def location(self) -> Location:
        return self._store.location

    @property
    def name(self) -> str:
        """The source's name, or the session's where the rows came from no file."""
        name = self.settings.name
        return PurePath(str(self.location)).name if name == "DataFrame" else name

    @property
    def is_outdated(self) -> bool:
        """Whether it was in an earlier format when it was opened."""
        return self._store.is_outdated

    @property
    def is_ranked(self) -> bool:
        """Whether the goal orders the items by a ranking of its own."""
        return is_ranked(self.settings)

    @contextmanager
    def at_one_moment(self) -> Iterator[Self]:
        """A view whose reads all agree, whatever others save meanwhile."""
        with self.read() as tx:
            still = copy.copy(self)
            still.read = lambda: nullcontext(tx)
            yield still

    def status(self, latest: Round | None = None) -> Status:
        """``latest`` is a round that was not saved, to use in place of the last saved one."""
        with self.read() as tx:
            return read_status(tx, goal_of(self.settings), latest)

    def sentences(self, status: Status) -> list[str]:
        """The goal's figure, the voters' and the advice, in words."""
        voters = [voter.sentence for voter in status.voters]
        if len(voters) > _NAMED_VOTERS:
            voters = [f"It has {len(voters)} voters, which `qbc voters` lists."]
        return [*goal_of(self.settings).sentences(status), *voters, status.advice.text]

    def voters(self) -> Voters:
        with self.read() as tx:
            return read_voters(tx, self.settings.columns)

    def classes(self) -> ClassSet:
        with self.read() as tx:
            return ClassSet(tx)

    def rows(self, rows: Iterable[int]) -> dict[int, StoredItem]:
        with self.read() as tx:
            return tx.items.get(rows)

    def spread_rows(self, cells: int = 50_000) -> list[list[Any]]:
        """The cells of rows from all over the session, about so many in all."""
        with self.read() as tx:
            count, wanted = tx.items.count(), max(200, cells // len(self.settings.columns))
            rows = Random(0).sample(range(count), min(count, wanted, 5000))
            return [item.cells for _, item in sorted(tx.items.get(rows).items())]

    def originals(self, rows: Iterable[int]) -> dict[int, int]:
        with self.read() as tx:
            return tx.items.originals(rows)

    def copies(self) -> dict[int, int]:
        """How many rows each stands for, where that is not 1."""
        with self.read() as tx:
            return dict(tx.items.with_copies())

    def labelled(self) -> list[State]:
        with self.read() as tx:
            return tx.states.labelled()

    def events(self, kinds: Collection[str] | None = None) -> list[Event]:
        with self.read() as tx:
            return tx.events.find(kinds)

    def draws(self, purpose: str = "audit") -> list[Draw]:
        with self.read() as tx:
            return settled_draws(tx, purpose)

    def origins(self) -> list[dict[str, Any]]:
        """The files that the rows came from."""
        with self.read() as tx:
            return list(tx.settings.get("sources", []))

    def rounds(self) -> list[Round]:
        with self.read() as tx:
            return tx.rounds.all()

    def kept_votes(self) -> dict[int, Votes | None]:
        """By round, for those that have kept them."""
        from qbc_labeling.ledger.round_votes import load_votes

        with self.read() as tx:
            return {number: load_votes(tx, number) for number, _ in tx.rounds.with_votes()}

    def unsaved_votes(self) -> Votes | None:
        """Those of a new fit, under a goal whose rounds fit no committee. It may train."""
        return self.current_round(embed=False).fit.votes if self.is_ranked else None

    def doubted_rows(self, votes: Votes) -> list[int]:
        from qbc_labeling.ledger.doubts import most_doubted

        with self.read() as tx:
            return [ask.item_id for ask in most_doubted(tx, len(votes.items), votes)]

    def regrouped_since(self, revision: int) -> bool:
        with self.read() as tx:
            return regrouped_since(tx, revision)

    def checked_predictions(self) -> Frozen | None:
        """Those that the goal has frozen, which an export holds in place of the current fit's."""
        with self.read() as tx:
            return goal_of(self.settings).predictions(tx)

    def export_notices(self, *, all_predictions: bool) -> list[str]:
        with self.read() as tx:
            goal = goal_of(self.settings)
            return goal.export_notices(tx, read_status(tx, goal, None), all_predictions)

    def ranking(self) -> Ranked:
        """By today's labels. It may train."""
        if not self.is_ranked:
            raise QbcError("Rows are ranked for one class; choose it first, with --find CLASS.")
        sought = self.classes().current(self.settings.goal["class"])
        return Ranked(sought, [ask.item_id for ask in self._runner().whole_queue()])

    def snapshot(self) -> Snapshot:
        """What a learner would be given now, for fitting others in memory."""
        return self._runner().snapshots.read(repeatable=True)

    def fit_on(self, items: Ints) -> tuple[Snapshot, Fit]:
        """The fit of a round that had the labels of only these originals. It may train."""
        return self._runner().fit_on(items)

    def current_round(self, *, embed: bool = True) -> RoundResult:
        """The fit on today's labels, with its figures. It may train, but saves no round."""
        return self._runner().current(embed=embed)
