"""qbc label"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from qbc_labeling.intake.import_options import (
    CELL_OPTIONS,
    GOAL_OPTIONS,
    USE_OPTIONS,
    ImportOptions,
    OneOrMore,
)
from qbc_plugin.errors import QbcError
from qbc_tui.cli.import_options import SessionOption, import_options
from qbc_tui.output import progress, say, say_notices

if TYPE_CHECKING:
    from collections.abc import Callable

    from qbc_labeling.session import Session

Annotator = Annotated[
    str | None, typer.Option(metavar="NAME", help="Your name, where several people label.")
]


@import_options()
def label(
    source: Annotated[
        str, typer.Argument(metavar="FILE|SESSION", help="Rows to label, or a session to resume.")
    ],
    options: ImportOptions,
    session: SessionOption = None,
    annotator: Annotator = None,
    audit: Annotated[
        int, typer.Option(metavar="N", min=0, help="Begin with N items drawn at random.")
    ] = 0,
    overlap: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The share of items that a second person labels too."),
    ] = None,
) -> None:
    """Label a file in the terminal, or go on where you stopped."""
    from qbc_labeling.intake.origins import names_a_session, session_beside
    from qbc_labeling.session import Session
    from qbc_storage.store import session_exists

    if overlap is not None and not 0 <= overlap <= 1:
        raise QbcError(f"The overlap is a share from 0 to 1, not {overlap:g}; try --overlap 0.1.")
    is_session = names_a_session(source)
    if is_session and session not in (None, source):
        raise QbcError("The first argument is already a session; leave out --session.")
    where = source if is_session else session or str(session_beside(source))

    def prepare(opened: Session) -> Session:
        if overlap is not None:
            opened.configure(overlap=overlap)
        opened.audit(audit)
        return opened

    if is_session or session_exists(where):
        with Session.open(where, annotator) as opened:
            _require_terminal()
            warnings = _resume(opened, None if is_session else source, options)
            label_session(prepare(opened), warnings)
    else:
        _start(Path(source), where, options, lambda: prepare(Session.open(where, annotator)))


def label_session(session: Session, warnings: list[str]) -> None:
    from qbc_tui.app import LabelApp
    from qbc_tui.running import run, summarise

    say_notices([], warnings)
    app = LabelApp(session, warning=" ".join(warnings))
    run(app)
    summarise(app)


def _start(file: Path, where: str, options: ImportOptions, opened: Callable[[], Session]) -> None:
    from qbc_labeling.intake.importing import create_session
    from qbc_labeling.intake.planning import plan_import
    from qbc_tui.session_warnings import about_session

    plan = plan_import(file, options)
    plan.check_installed()
    _require_terminal()
    if plan.declared:
        with progress(f"Importing {file.name}") as advance:
            imported = create_session(where, plan, progress=lambda _, done: advance(done))
        say("\n".join([*plan.describe(), imported.describe()]))
        say_notices(imported.notices)
        with opened() as session:
            label_session(session, about_session(session, imported.warnings))
        return
    from qbc_tui.app import FirstRun, LabelApp
    from qbc_tui.running import run, summarise

    app = LabelApp(FirstRun(plan, where, opened))
    try:
        run(app)
        if app.imported and app.labeling:
            say_notices(
                app.imported.notices, about_session(app.labeling.session, app.imported.warnings)
            )
        summarise(app)
    finally:
        if app.labeling:
            app.labeling.session.close()


def _resume(session: Session, file: str | None, options: ImportOptions) -> list[str]:
    """Apply the options that an existing session can take, and warn of the others."""
    from qbc_labeling.intake.declared_classes import declared_classes
    from qbc_labeling.intake.origins import source_change
    from qbc_labeling.spelling import class_key
    from qbc_storage.phrases import short_list
    from qbc_tui.session_warnings import about_session

    warnings = [change] if file and (change := source_change(session.view, file)) else []
    declared, known = declared_classes(options), set(map(class_key, session.classes))
    if not known:
        session.add_classes(declared)
    elif missing := [name for name in declared if class_key(name) not in known]:
        verb = "are not classes" if missing[1:] else "is not a class"
        warnings.append(f"{short_list(missing)} {verb} in this session; n adds a class.")
    if uses := {name: value for name in USE_OPTIONS if (value := getattr(options, name))}:
        cells = {name: getattr(options, name) for name in CELL_OPTIONS}
        try:
            say_notices(
                session.change_columns(
                    ImportOptions(**uses, **cells, image_folder=options.image_folder)
                )
            )
        except QbcError as error:  # no reason to keep anyone from labeling
            warnings.append(str(error))
    _choose_encoders(session, file, options)
    goal = {name: getattr(options, name) for name in GOAL_OPTIONS}
    if any(value is not None and value is not False for value in goal.values()):
        session.configure(**goal)
    if options.rules_file:
        warnings += session.voting.add_rules(options.rules_file)[1]
    if options.highlight:
        session.configure(highlight=options.highlight)
    return warnings + _fixed_at_import(session, options) + about_session(session)


def _fixed_at_import(session: Session, options: ImportOptions) -> list[str]:
    warnings = []
    labels = [
        column.name for column in session.settings.columns if column.role in ("label", "vote")
    ]
    if options.multi_label and not session.view.classes().answer_type.several:
        warnings.append(
            "This session has one class for each item. For tags, export it, and label the export "
            "with --multi-label."
        )
    if options.label_column is not None and not _names_only(options.label_column, labels, session):
        warnings.append(
            "The session keeps the labels that it was made with; `qbc add SESSION FILE "
            "--label-column NAME` brings in others."
        )
    return warnings


def _names_only(columns: OneOrMore, among: list[str], session: Session) -> bool:
    from qbc_labeling.intake.column_lookup import SessionColumns, find_columns

    with suppress(QbcError):
        return {*find_columns(columns, SessionColumns(session.view))} <= {*among}
    return False


def _choose_encoders(session: Session, file: str | None, options: ImportOptions) -> None:
    from qbc_labeling.intake.encoder_choice import default_text_models

    texts, view = options.embed_model, session.view
    if options.embed and not (texts or view.settings.embed_model):
        texts, notices = default_text_models(view.spread_rows(), view.settings.columns)
        say_notices(notices)
    if texts or options.image_model or options.image_folder:
        session.configure(
            embed_model=texts, image_model=options.image_model, image_folder=options.image_folder
        )
    if file:
        session.look_for_images(file, Path(file).parent)


def _require_terminal() -> None:
    from qbc_tui.running import require_terminal

    require_terminal("use `qbc init` to import a file without the screen")
