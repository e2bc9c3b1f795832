import html
import re

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_reporting import build_report


@pytest.fixture
def session(tmp_path):
    lines = [f"{'?' if i == 3 else i / 4},{'<b>lo' if i < 20 else 'hi'} {i}" for i in range(40)]
    (tmp_path / "rows.csv").write_text("\n".join(["size,text", *lines]))
    with Session.create(tmp_path / "s.qbc", tmp_path / "rows.csv", classes=["<i>lo", "hi"]) as made:
        yield made


def test_a_new_session_has_rows_and_no_labels(session):
    rows = session.to_frame()
    assert rows["size"].sum() == (780 - 3) / 4
    assert rows["qbc_label"].isna().all()
    assert session.to_frame(labelled=True).empty
    assert not session.rounds_frame()["labels"].any()
    assert "label" not in session.history_frame()["qbc_kind"].tolist()


def test_frames_and_the_report_follow_the_labels(session):
    low, high = session.classes
    for row in (0, 5, 9, 30, 35, 39):
        session.label(row, low if row < 20 else high)
    session.retrain()
    assert session.to_frame()["qbc_label"].count() == 6
    predicted = session.to_frame(predictions=True)
    assert predicted["qbc_label"][[1, 38]].tolist() == [low, high]
    assert predicted["qbc_confidence"].between(0, 1).sum() == 34
    history = session.history_frame().query("qbc_kind == 'label'")
    assert history["qbc_row"].tolist() == [0, 5, 9, 30, 35, 39]
    assert isinstance(history["qbc_at"].dtype, pd.DatetimeTZDtype)
    assert session.rounds_frame()["labels"].iloc[-1] == 6

    report = build_report(session)
    shown = report._repr_mimebundle_(include=None, exclude=None)
    page = re.fullmatch(r'<iframe sandbox srcdoc="([^"<]*)"[^<]*</iframe>', shown["text/html"])[1]
    assert html.unescape(page) == report.to_html()
    assert shown["text/plain"] == str(report)
