"""What is probably wrong with a session, with remedies that work now that it exists."""

from collections.abc import Sequence
from dataclasses import replace

from qbc_labeling.encoders.names import runtimes
from qbc_labeling.goals.base import Status
from qbc_labeling.intake.answer_columns import AnswerWarning, looks_like_answer
from qbc_labeling.kinds import giving
from qbc_labeling.session import Session
from qbc_tui.output import quoted

_SAMPLE_ROWS, _SAMPLE_CELLS = 200, 20_000
_LABELS_TO_JUDGE, _LABELS_PER_CLASS = 50, 3
_LITTLE = 0.45  # of those errors; a little over a third, since early estimates run high


def about_session(session: Session, from_import: Sequence[str | AnswerWarning] = ()) -> list[str]:
    """The import's warnings, and those that hold at every run."""
    named = [warning.column for warning in from_import if isinstance(warning, AnswerWarning)]
    command = f"qbc columns {quoted(session.view.location)} --ignore"
    leaks = [
        f"The column {name!r} looks like the answer, and the model learns from it; to leave it "
        f"out, run `{command} {quoted(name)}`."
        for name in dict.fromkeys([*_answer_columns(session), *named])
    ]
    others = [warning for warning in from_import if isinstance(warning, str)]
    return [*leaks, *others, *about_classes(session.classes)]


def about_embeddings(session: Session, status: Status) -> str | None:
    """Advice, where a text's n-grams have mended few of the errors that mere guessing makes."""
    settings = session.settings
    if settings.embed_model or session.make_learner or not giving("embedding", settings.columns):
        return None
    enough = max(_LABELS_TO_JUDGE, _LABELS_PER_CLASS * len(status.classes))
    if status.accuracy is None or status.baseline is None or status.labelled < enough:
        return None
    if status.accuracy.estimate - status.baseline >= _LITTLE * (1 - status.baseline):
        return None
    first = "quit" if "torch" in runtimes() else "quit, install qbc's `torch` extra,"
    return (
        "The words alone teach the model little, so embeddings would probably help; "
        f"{first} and run `qbc label {quoted(session.view.location)} --embed`. The labels stay."
    )


def about_classes(names: Sequence[str]) -> list[str]:
    if len(names) != 1:
        return []
    return [f"{names[0]!r} is the only class; classes are listed with commas between."]


def with_remedy(warning: str | AnswerWarning, remedy: str) -> str:
    """An import's warning of an answer column, with another remedy than the import's options."""
    return warning if isinstance(warning, str) else str(replace(warning, remedy=remedy))


def _answer_columns(session: Session) -> list[str]:
    if session.settings.picture:  # pixel values can pass for digits' classes
        return []
    columns, classes = session.settings.columns, session.classes
    rows = session.view.rows(
        range(max(20, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(columns))))
    ).values()
    labelled = any(column.role == "label" for column in columns)
    return [
        column.name
        for n, column in enumerate(columns)
        if column.role == "feature"
        and looks_like_answer(
            column.name,
            [row.cells[n] for row in rows],
            classes,
            place="last" if n == len(columns) - 1 else None,
            labelled=labelled,
        )
    ]
