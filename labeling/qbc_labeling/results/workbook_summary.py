"""The second sheet of an exported workbook, for a reader who has never seen the session."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from qbc_labeling.goals import goal_of
from qbc_labeling.goals.base import Coverage, Status
from qbc_labeling.results.class_counts import ClassCount, counts_after
from qbc_labeling.results.latest_round import RoundWithVotes, fresh_round, own_learner
from qbc_labeling.results.vote_changes import VoteChanges
from qbc_labeling.view import SessionView
from qbc_plugin.errors import QbcError
from qbc_storage.files import Row
from qbc_storage.files.summary import Section
from qbc_storage.phrases import counted

_SOURCES = {
    "human": "labelled in qbc",
    "imported": "with an imported label",
    "duplicate": "with the label of an identical row",
    "model": "predicted by a model",
    None: "left blank",
}
_COLUMNS = {
    "qbc_label": "holds the answer, and qbc_source says where that came from.",
    "qbc_confidence": "is the model's estimate, from 0 to 1, of the chance that it is right.",
    "qbc_rank": "is an unread row's place in the order from the likeliest find down.",
    "qbc_flagged": "marks the rows that were set aside for another look.",
    "qbc_note": "is what was noted on the row in qbc.",
    "qbc_agreement": "says whether the people who answered the same row agreed.",
    "qbc_vote": "is the row's old label or other vote; of several, the commonest.",
    "qbc_voters": "lists each of the row's votes, and who cast it.",
    "qbc_opinion": "is the model's own answer; on a labelled row, without its label.",
    "qbc_doubt": "is the chance, from 0 to 1, that qbc_vote is wrong.",
    "qbc_why": "names the words or columns that count most for the model's answer.",
    "qbc_nearest": "lists the most similar labelled rows, by their place in the source file.",
    "qbc_members": "is the mean of the model's parts, by their weight and how sure they are. The "
    "top class wins, or each tag over 50%. On a labelled row, it is made without the label.",
}
_ESTIMATES = (
    "The estimates are for the whole file and allow for the model's errors, so they can differ "
    "from the counts. The true number probably lies between Low and High (a 95% interval)."
)


class WorkbookSummary:
    """It counts the rows as they are written, since an export may hold only some."""

    def __init__(self, view: SessionView, still: SessionView, coverage: Coverage) -> None:
        """``still`` reads at the moment of the export, and ``view`` may train."""
        self._view, self._coverage = still, coverage
        self._fresh = _round_behind(view, predicts=coverage != "none")
        self.changes = VoteChanges(still)
        self._answers = still.classes().answer_type
        self._sources: Counter[str | None] = Counter()
        self._classes: Counter[tuple[str, bool]] = Counter()  # by name, and whether predicted

    def count(self, verdicts: Iterable[Row]) -> None:
        for label, source, _ in verdicts:
            self._sources[None if source is None else str(source)] += 1
            names = [] if label is None else self._answers.names_given(label)
            self._classes.update((name, source == "model") for name in names)

    def sections(self, columns: Sequence[str]) -> list[Section]:
        status = self._view.status(self._fresh.record if self._fresh else None)
        goal = goal_of(self._view.settings)
        with self._view.read() as tx:
            claims = goal.for_readers(tx, status, self._coverage)
        legend = [f"{name} {_COLUMNS[name]}" for name in columns if name in _COLUMNS]
        changes = self.changes.sentences(has_doubt="qbc_doubt" in columns)
        return [
            Section(self._view.name, [self._contents(status)]),
            Section("How far it can be trusted", claims),
            *[Section("Changes to old labels and other votes", changes)] * bool(changes),
            self._counts(status),
            Section("The added columns", legend),
        ]

    def _contents(self, status: Status) -> str:
        rows = self._sources.total()
        held = counted(rows, "row") + f" of the file's {status.items:,}" * (rows != status.items)
        parts = [
            f"{n:,} {said}" for source, said in _SOURCES.items() if (n := self._sources[source])
        ]
        return f"The first sheet has {held}{': ' * bool(parts)}{', '.join(parts)}."

    def _counts(self, status: Status) -> Section:
        counts, noun = (
            counts_after(self._view, self._fresh),
            "tag" if self._answers.several else "class",
        )
        said = ["Labelled and Predicted count the rows of the first sheet."]
        if copies := self._sources["duplicate"]:
            said.append(f"Labelled includes {counted(copies, 'row')} {_SOURCES['duplicate']}.")
        said += ["A row can have several tags, or none."] * self._answers.several
        table: list[Row] = [[noun.capitalize(), "Labelled", "Predicted"]]
        table += [
            [c.name, self._classes[c.name, False], self._classes[c.name, True]] for c in counts
        ]
        heading = f"Rows by {noun}"
        if status.complete and all(count.total for count in counts):
            return Section(heading, said, table)
        if status.stale or status.goal.caveat or not any(count.total for count in counts):
            said.append(
                "There is no estimate for the whole file, as that needs more answers on rows "
                "drawn at random. The labelled rows need not be a fair sample of it."
            )
        else:
            said.append(_ESTIMATES)
            table[0] += ["Estimated rows", "Low", "High", "Estimated share"]
            for row, count in zip(table[1:], counts, strict=True):
                row += _estimate_cells(count, status.items)
        return Section(heading, said, table)


def _estimate_cells(count: ClassCount, rows: int) -> Row:
    return [*map(round, count.total), count.total.estimate / rows] if count.total else []


def _round_behind(view: SessionView, *, predicts: bool) -> RoundWithVotes | None:
    """The round whose figures are quoted, if that is not the last saved one."""
    if not predicts and (view.settings.encoders or not view.status().audited):
        return None  # labels alone should wait neither for an encoder, nor for no estimate
    rounds = view.rounds()
    with suppress(QbcError):
        if predicts and rounds and own_learner(rounds[-1]):
            # The committee predicts if that learner is not here, and has an accuracy of its own.
            result = view.current_round()
            return RoundWithVotes(result.record, result.fit.votes)
        return fresh_round(view)
    return None
