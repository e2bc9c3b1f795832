"""Where a simulation took each of its rows from. Other sessions number theirs as the file does."""

from qbc_labeling.view import SessionView
from qbc_storage.store import Transaction


def remember_source_rows(tx: Transaction, rows: list[int]) -> None:
    tx.settings.update(source_rows=rows)


def source_rows(view: SessionView) -> list[int]:
    """By row of the session, from 0. Empty unless it is a simulation's."""
    with view.read() as tx:
        return list(tx.settings.get("source_rows", []))
