"""Exporting without leaving the screen."""

import os
from collections.abc import Callable
from pathlib import Path

from qbc_labeling.session import Session
from qbc_storage.location import FileLocation
from qbc_storage.phrases import counted
from qbc_tui.screens.dialogs import Job, Question
from qbc_tui.screens.picker import Choice, Picker
from qbc_tui.screens.state_screen import StateScreen

_PREDICTIONS = Choice("Labels and predictions", "every row, answered or predicted")
_LABELS = Choice("Labels", "every row, the unlabelled ones blank")
_LABELLED = Choice("Labelled rows only")
_RANKED = Choice("Labels, ranked", "the finds, then the unread rows from the likeliest down")
_VOTES = Choice("Predictions and votes", "with the committee's doubt of each vote")
_COLUMNS = Choice("Predictions, a column for each tag", "with 0 and 1")
_EXPLAINED = Choice("Predictions, explained", "with what counts most in each row")
_MODEL = Choice("Model", "a scikit-learn pipeline")
_KEEP, _REPLACE = Choice("Choose another name"), Choice("Replace it")
_FORMATS = "The ending picks the format: .csv, .tsv, .jsonl, .json, .parquet, .xlsx or .ris."


def default_target(session: Session, ending: str = "") -> Path:
    """A free name, beside the session where that is a file."""
    # A reference manager takes back what it gave, and no table.
    is_ris = session.view.settings.name.lower().endswith(".ris")
    ending = ending or ("labelled.ris" if is_ris else "labelled.csv")
    location = session.view.location
    base = location.path if isinstance(location, FileLocation) else Path(location.schema)
    first = target = base.with_name(f"{base.stem}-{ending}")
    number = 1
    while target.exists():
        number += 1
        target = first.with_stem(f"{first.stem}-{number}")
    return target


class Export:
    """The questions, one after another: what, where, and whether to replace a file."""

    def __init__(self, main: StateScreen) -> None:
        self._main, self._open = main, main.host.open
        self._what, self._target = _PREDICTIONS, Path()

    def start(self) -> None:
        ranked = [_RANKED] if self._main.session.view.is_ranked else []
        votes = [_VOTES] if self._main.state.status.voters else []
        columns = [_COLUMNS] * self._main.session.view.classes().answer_type.several
        choices = [*ranked, _PREDICTIONS, *columns, *votes, _LABELS, _LABELLED, _EXPLAINED, _MODEL]
        self._open(Picker("Export", choices, self._ask_where))

    async def _ask_where(self, what: Choice) -> None:
        self._what = what
        ending, hint = ("model.skops", "") if what is _MODEL else ("", _FORMATS)
        suggested = str(default_target(self._main.session, ending))
        self._open(Question("Export to", self._check, suggested, hint))

    def _ask_again(self, problem: str) -> None:
        self._open(Question("Export to", self._check, str(self._target), problem=problem))

    async def _check(self, name: str) -> None:
        self._target = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises on ~nobody)
        if os.path.lexists(self._target):
            self._open(Picker(f"{name} exists", [_KEEP, _REPLACE], self._confirm))
        else:
            self._run(force=False)

    async def _confirm(self, choice: Choice) -> None:
        if choice is _REPLACE:
            self._run(force=True)
        else:
            await self._ask_where(self._what)

    def _run(self, force: bool) -> None:
        async def done(text: str) -> None:
            self._main.say(text)

        title = f"Writing {self._target}"
        self._open(Job(title, lambda report: self._write(force, report), done, self._ask_again))

    def _write(self, force: bool, report: Callable[[float], None]) -> str:
        from qbc_labeling.results.exporting import ExportOptions, export_model, export_rows

        session, target = self._main.session, self._target
        if self._what is _MODEL:
            export_model(session.view, target, force=force)
            return f"Wrote the model to {target}."
        wanted = ExportOptions(
            predictions=self._what in (_PREDICTIONS, _COLUMNS, _VOTES),
            tag_columns=self._what is _COLUMNS,
            votes=self._what is _VOTES,
            explain=self._what is _EXPLAINED,
            labelled=self._what is _LABELLED,
            ranked=self._what is _RANKED,
        )
        written = export_rows(session.view, target, wanted, force=force, progress=report)
        return " ".join([f"Wrote {counted(written.rows, 'row')} to {target}.", *written.notices])
