"""A labeling session: the one object that the screen, simulations and scripts all drive."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from qbc_labeling.browsing.lists import Browser
from qbc_labeling.encoders.names import Names
from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.goals import chosen_goal, with_goal
from qbc_labeling.goals.base import Status
from qbc_labeling.intake.encoder_choice import follow_images, with_image_folder, with_models
from qbc_labeling.intake.import_options import CELL_OPTIONS, USE_OPTIONS, ImportOptions
from qbc_labeling.ledger import class_changes, history
from qbc_labeling.ledger.classes import create_classes, storable
from qbc_labeling.ledger.history import Action
from qbc_labeling.ledger.items import Item
from qbc_labeling.settings import Settings, highlighted
from qbc_labeling.sitting import Sitting
from qbc_labeling.view import SessionView
from qbc_labeling.voting import Voting
from qbc_plugin.errors import QbcError
from qbc_storage.location import FileLocation, Where
from qbc_storage.records import StoredClass
from qbc_storage.store import Store

if TYPE_CHECKING:
    import os

    import pandas as pd

    from qbc_labeling.intake.adding import Added
    from qbc_labeling.intake.column_matching import Table
    from qbc_labeling.intake.importing import Progress
    from qbc_labeling.learners.base import Learner, Pool
    from qbc_labeling.loop.rounds import RoundRunner
    from qbc_labeling.results.explaining import Explainer
    from qbc_labeling.results.explanation import Explanation

DEFAULT_ANNOTATOR = "default"
LEASE_SECONDS = 60.0


class Session:
    """Rows, classes, labels and rounds, saved in a SQLite file or a PostgreSQL schema.

    Every change is committed before its method returns. Make one with `create` or `open`.
    """

    def __init__(
        self, store: Store, annotator: str | None = None, lease_seconds: float = LEASE_SECONDS
    ) -> None:
        self.store = store
        self.annotator = storable((annotator or "").strip(), "A name") or DEFAULT_ANNOTATOR
        self.make_learner: Callable[[Pool], Learner] | None = None
        self.view = SessionView(store, lambda: self.rounds)
        self.browse = Browser(store, self.view, self.annotator)
        self.voting = Voting(store, self.view, self.annotator)
        self.sitting = Sitting(store, self.view, self.annotator, lease_seconds)
        self._explainer: Explainer | None = None

    @classmethod
    def create(
        cls,
        path: Where,
        source: Table,
        *,
        annotator: str | None = None,
        force: bool = False,
        **options: Any,
    ) -> Self:
        """Import a file or a DataFrame. ``options`` are those of ``qbc init``, such as classes."""
        from qbc_labeling.intake.importing import create_session
        from qbc_labeling.intake.planning import plan_import

        plan = plan_import(source, ImportOptions(**options))
        for warning in create_session(path, plan, force=force).warnings:
            warnings.warn(str(warning), stacklevel=2)
        return cls.open(path, annotator=annotator)

    @classmethod
    def open(
        cls,
        path: Where,
        annotator: str | None = None,
        *,
        read_only: bool = False,
        lease_seconds: float = LEASE_SECONDS,
    ) -> Self:
        """Open a session. Others get this person's item after ``lease_seconds`` of silence."""
        store = Store(path, read_only=read_only)
        try:
            session = cls(store, annotator, lease_seconds)
            session.look_for_images()
            if not read_only:
                session._refuse_team_on_network()
                session.sitting.begin()
        except BaseException:
            store.close()
            raise
        return session

    def close(self) -> None:
        self.sitting.end()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Session({str(self.store.location)!r}, annotator={self.annotator!r})"

    @property
    def lease_seconds(self) -> float:
        return self.sitting.lease_seconds

    @lease_seconds.setter
    def lease_seconds(self, seconds: float) -> None:
        self.sitting.lease_seconds = seconds

    @property
    def settings(self) -> Settings:
        return self.view.settings

    def take_notices(self) -> list[str]:
        """What has become of the session's file since the last call, if it was moved or deleted."""
        self.store.check_place()
        return self.store.take_notices()

    # Labeling

    def next(self) -> Item | None:
        """The item to label: the same one until it is answered, and None when none is left."""
        return self.sitting.next()

    def label(
        self,
        item: Item | int,
        label: str | Sequence[str],
        *,
        seconds: float | None = None,
        suggested: bool = False,
    ) -> None:
        """Give an item, or a row, its class or its list of tags.

        ``suggested`` says that a suggestion was visible.
        """
        self.sitting.record("label", item, label, seconds, suggested=suggested)

    def skip(self, item: Item | int, *, seconds: float | None = None) -> None:
        """Set an item aside until the skipped items are asked for."""
        self.sitting.record("skip", item, None, seconds)

    def settle(self, item: Item | int, label: str | Sequence[str]) -> None:
        """Decide an item on which people differ. Their answers are kept."""
        self.sitting.record("settle", item, label)

    def flag(self, item: Item | int, flagged: bool = True) -> None:
        self.sitting.record("flag", item, detail=bool(flagged))

    def note(self, item: Item | int, text: str) -> None:
        self.sitting.record("note", item, detail=storable(text, "A note"))

    def undo(self) -> Action | None:
        """Take back this person's last action. An item whose answer is undone comes next."""
        return self.sitting.step(history.undo)

    def redo(self) -> Action | None:
        return self.sitting.step(history.redo)

    def audit(self, count: int) -> None:
        """Make the next ``count`` items random ones, to tighten the accuracy figure."""
        self.sitting.audit(count)

    def keep_alive(self) -> None:
        """Renew the lease on the item that this person is looking at."""
        self.sitting.keep_alive()

    # Classes

    @property
    def classes(self) -> list[str]:
        return [stored.name for stored in self.class_details()]

    def class_details(self) -> list[StoredClass]:
        """Each class's ``name``, ``description`` and ``key``."""
        return self.view.classes().active

    def add_class(self, name: str, description: str = "") -> None:
        with self.store.write() as tx:
            class_changes.add_class(tx, self.annotator, name, description)

    def add_classes(self, classes: Mapping[str, str]) -> None:
        """Declare a session's first classes, as name → description. Undo leaves them."""
        with self.store.write() as tx:
            create_classes(tx, list(classes.items()))

    def rename_class(self, name: str, new_name: str) -> None:
        with self.store.write() as tx:
            class_changes.rename_class(tx, self.annotator, name, new_name)

    def describe_class(self, name: str, description: str) -> None:
        with self.store.write() as tx:
            class_changes.describe_class(tx, self.annotator, name, description)

    def merge_class(self, name: str, into: str) -> None:
        with self.store.write() as tx:
            class_changes.merge_class(tx, self.annotator, name, into)

    def remove_class(self, name: str) -> None:
        """Remove a class. Its items go back to the unlabelled ones."""
        with self.store.write() as tx:
            class_changes.remove_class(tx, self.annotator, name)

    # Voters

    def add_rule(self, label: str, pattern: str) -> int:
        """Have words, a pattern or a condition vote for a class. Returns the rows that it hits."""
        return self.voting.add_rule(label, pattern)

    def remove_voter(self, name: str) -> None:
        """By its name in ``status().voters``. A vote column is ignored from then on."""
        self.voting.remove(name)

    # Learning

    @cached_property
    def rounds(self) -> RoundRunner:
        from qbc_labeling.loop.rounds import RoundRunner

        return RoundRunner(self.store, self.make_learner)

    def retrain(self) -> None:
        """Run one round, and wait for it."""
        self.rounds.run()

    def predict(self, source: Table, *, min_confidence: float | None = None, **options: Any) -> Any:
        """For each row of a file or a DataFrame: its class, in an array, or its list of tags.

        A row below ``min_confidence`` gets "", or with tags None.
        """
        from qbc_labeling.results.new_rows import predict_classes

        return predict_classes(self.view, source, ImportOptions(**options), min_confidence)

    def explain(self, row: Item | int) -> Explanation:
        """Why a row gets its class: what counts most, the nearest labels, and the members' votes.

        It is of the model that an export would use now, so it may train.
        """
        from qbc_labeling.results.explaining import explain_row

        number = row.row if isinstance(row, Item) else row
        found, self._explainer = explain_row(self.view, number, self.annotator, self._explainer)
        return found

    def add(
        self,
        source: Table,
        *,
        progress: Progress | None = None,
        new_rows: bool = False,
        take_edits: bool = False,
        **options: Any,
    ) -> Added:
        """Add rows, or labels made elsewhere. ``options`` are those of ``qbc add``."""
        from qbc_labeling.intake.adding import add_rows

        given, editor = ImportOptions(**options), self.annotator if take_edits else None
        return add_rows(
            self.store, self.view, source, given, progress, new_rows=new_rows, editor=editor
        )

    def undo_add(self) -> str:
        """Take back the last `add` that changed something, and say what it had brought."""
        from qbc_labeling.intake.undoing import undo_addition
        from qbc_labeling.loop.schedule import round_lock

        with round_lock(self.store, self.sitting.id) as held:
            if not held:
                raise QbcError(
                    "The session is training elsewhere; close its screens, and try again."
                )
            with self.store.write() as tx:
                said = undo_addition(tx)
                self.view.settings = Settings.load(tx)
        return said

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        force: bool = False,
        raw: bool = False,
        bom: bool = False,
        **options: Any,
    ) -> int:
        """Write the rows, and return how many. ``options`` select them, as for ``qbc export``."""
        from qbc_labeling.results.exporting import ExportOptions, export_rows

        chosen = ExportOptions(**options)
        return export_rows(self.view, path, chosen, force=force, raw=raw, bom=bom).rows

    def export_model(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a scikit-learn pipeline from raw rows to class names, for `load_model`."""
        from qbc_labeling.results.exporting import export_model

        export_model(self.view, path, force=force)

    def to_frame(self, predictions: bool = False, **options: Any) -> pd.DataFrame:
        """The rows and their labels, as `export` would write them."""
        from qbc_labeling.results.exporting import ExportOptions
        from qbc_labeling.results.frames import rows_frame

        return rows_frame(self.view, ExportOptions(predictions=predictions, **options))

    def history_frame(self) -> pd.DataFrame:
        """A row for each event, as ``qbc export --history`` would write them."""
        from qbc_labeling.results.frames import history_frame

        return history_frame(self.view)

    def rounds_frame(self) -> pd.DataFrame:
        """A row for each saved round, with its figures."""
        from qbc_labeling.results.frames import rounds_frame

        return rounds_frame(self.view)

    def status(self) -> Status:
        return self.view.status()

    def accuracy(self) -> Estimate | None:
        """The last round's estimate for the unlabelled rows, or None while it is unknown."""
        return self.status().accuracy

    def configure(
        self,
        *,
        overlap: float | None = None,
        embed_model: Names = None,
        image_model: Names = None,
        image_folder: str | os.PathLike[str] | None = None,
        target: float | str | None = None,
        target_predicted: bool = False,
        find: str | None = None,
        recall: float | str | None = None,
        highlight: str | Sequence[str] | None = None,
        rules_file: str | os.PathLike[str] | None = None,
        **columns: Any,
    ) -> None:
        """Change the overlap, the encoders, the goal, the highlights, rules or columns.

        ``columns`` are the options of ``qbc columns``, such as ``ignore``. The labels stay.
        """
        goal = chosen_goal(target, target_predicted, find, recall)
        if overlap is not None and not 0 <= overlap <= 1:
            raise QbcError(f"The overlap is a share from 0 to 1, not {overlap}; try 0.1.")
        if unknown := sorted(columns.keys() - {*USE_OPTIONS, *CELL_OPTIONS}):
            raise TypeError(f"configure() got an unexpected keyword argument {unknown[0]!r}")
        if columns:
            self.change_columns(ImportOptions(**columns, image_folder=image_folder))
        if rules_file is not None:
            for warning in self.voting.add_rules(rules_file)[1]:
                warnings.warn(warning, stacklevel=2)
        with self.store.write() as tx:
            settings = Settings.load(tx)
            if overlap is not None:
                settings = replace(settings, overlap=overlap)
            settings = with_models(tx, settings, embed_model, image_model)
            settings = with_image_folder(tx, settings, image_folder)
            if highlight is not None:
                settings = replace(settings, highlight=highlighted(highlight))
            settings = with_goal(tx, settings, goal)
            settings.save(tx)
        self.view.settings = settings

    def look_for_images(self, *folders: str | os.PathLike[str]) -> None:
        """If they are lost: in these folders, and beside the session."""
        self.view.settings = follow_images(self.store, self.settings, folders)

    def change_columns(self, options: ImportOptions) -> list[str]:
        """What `configure` and the commands share. Returns notices."""
        from qbc_labeling.intake.column_changes import change_columns

        return change_columns(self.store, self.view, options)

    def _refuse_team_on_network(self) -> None:
        location = self.store.location
        if not isinstance(location, FileLocation):
            return
        with self.store.read() as tx:
            others = set(tx.leases.live().values()) - {self.annotator}
        if not (others or self.annotator != DEFAULT_ANNOTATOR) or not location.on_network:
            return
        advice = (
            f"{location} is in a network folder, where only one person at a time can work safely; "
            "for a team, move it to PostgreSQL with `qbc copy`."
        )
        if others:
            raise QbcError(f"{min(others)} is labeling now, and {advice}")
        warnings.warn(advice, stacklevel=3)
