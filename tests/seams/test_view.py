from pathlib import Path

import pytest

import qbc_reporting
import qbc_tui
from qbc_labeling import Session
from tests.session.helpers import answer, new_session


@pytest.mark.parametrize("package", [qbc_reporting, qbc_tui])
def test_screens_and_reports_reach_neither_the_store_nor_the_rounds(package):
    sources = [path.read_text("utf-8") for path in Path(package.__file__).parent.rglob("*.py")]
    assert any(".view" in source for source in sources)
    for reach in ("session.store", "opened.store", "session.rounds", "view.read("):
        assert not any(reach in source for source in sources), reach


def test_a_view_at_one_moment_does_not_see_later_labels(where):
    with new_session(where) as session, Session.open(where, "other") as other:
        with session.view.at_one_moment() as still:
            assert still.status().labelled == 0
            answer(other, 2)
            assert (still.status().labelled, still.labelled()) == (0, [])
        assert session.view.status().labelled == 2
