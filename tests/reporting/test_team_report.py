import json

import numpy as np
import pytest

from qbc_labeling import Session
from qbc_reporting import build_report
from qbc_reporting.analysis.people import krippendorff_alpha
from qbc_storage.location import locate
from tests.reporting.helpers import CLASSES, clouds, findings


def test_alpha_of_krippendorffs_own_example():
    # Four observers and twelve units, from "Computing Krippendorff's Alpha-Reliability".
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
    rows = [[-1 if mark == "." else int(mark) for mark in marks] for marks in observers]
    assert krippendorff_alpha(np.array(rows).T[:11]).estimate == pytest.approx(0.743, abs=5e-4)


def test_alpha_is_unsure_of_a_few_agreeing_items_and_undefined_for_one_class():
    alpha = krippendorff_alpha(np.array([[0, 0], [1, 1], [1, 1]]))
    assert alpha.estimate == 1
    assert alpha.low < 0.5
    assert krippendorff_alpha(np.zeros((4, 2), int)) is None


def test_audit_and_queried_items_are_measured_apart(where):
    frame, truth = clouds(120, apart=6)
    wrong = {"ant": "bee", "bee": "cat", "cat": "ant"}
    with Session.create(where, frame, classes=CLASSES, annotator="ann") as ann:
        for row in range(30):
            ann.label(row, truth[row], seconds=1)
        ann.audit(20)
        audit = []
        for _ in range(20):
            audit.append((item := ann.next()).row)
            ann.label(item, truth[item.row], seconds=1)
        with Session.open(where, "bob") as bob:
            for place, row in enumerate(audit[:12]):
                bob.label(row, wrong[truth[row]] if place < 6 else truth[row], seconds=3)
            for row in range(8):
                bob.label(row, truth[row], seconds=3)
            bob.label(8, wrong[truth[8]])
            bob.undo()
        ann.settle(audit[0], truth[audit[0]])
        ann.retrain()
    found, text = findings(where)
    team = found["team"]
    assert (team["audit"]["items"], team["queried"]["items"], team["conflicts"]) == (12, 8, 5)
    assert (team["audit"]["noise"]["estimate"], team["queried"]["noise"]["estimate"]) == (0.25, 0)
    assert team["audit"]["agreement"]["estimate"] == 0.5
    assert team["audit"]["alpha"]["estimate"] < 0.4 < team["queried"]["alpha"]["estimate"] == 1
    terms = team["audit"]["definitions"]["domingos"]
    assert terms["bias"]["estimate"] == pytest.approx(0.25, abs=0.05)  # half of each tie
    first, second = team["annotators"]
    assert (first["name"], first["audit"]["labels"], first["queried"]["labels"]) == ("ann", 20, 30)
    assert second["work"] == {"labels": 20, "skips": 0, "median_seconds": 3}
    assert second["audit"]["agrees_with_others"] == 0.5
    assert second["audit"]["agrees_with_committee"] < first["audit"]["agrees_with_committee"]
    assert (found["diagnosis"]["limit"], found["diagnosis"]["action"]) == ("noise", "fix_labels")
    assert "Krippendorff's alpha" in text
    assert "Settle 5 open conflicts" in found["summary"][-1]


@pytest.mark.parametrize(("shared", "wrong", "noise"), [(30, 10, True), (4, 1, False)])
def test_disagreement_opens_the_report_with_no_shared_audit_item(tmp_path, shared, wrong, noise):
    frame, truth = clouds(90, apart=6)
    path = tmp_path / "s.qbc"
    with Session.create(path, frame, classes=CLASSES, annotator="ann") as ann:
        for row in range(50):
            ann.label(row, truth[row])
    with Session.open(path, "bob") as bob:
        for row in range(shared):
            bob.label(row, CLASSES[CLASSES.index(truth[row]) - (row < wrong)])
    found, _ = findings(path)
    opening = " ".join(found["summary"])
    assert (found["diagnosis"]["limit"] == "noise") is noise
    assert f"agree on {1 - wrong / shared:.0%} of {shared} shared" in opening
    assert f"Settle {wrong} open conflict" in opening


def test_a_team_without_overlap_is_told_how_to_get_it(tmp_path):
    frame, truth = clouds(20)
    Session.create(tmp_path / "s.qbc", frame, classes=CLASSES).close()
    for row, name in enumerate(["ann", "bob"]):
        with Session.open(tmp_path / "s.qbc", name) as session:
            session.label(row, truth[row])
    found, text = findings(tmp_path / "s.qbc")
    assert found["team"]["audit"] is found["team"]["queried"] is None
    assert f"`qbc label {tmp_path / 's.qbc'} --overlap 0.1`" in found["unknown"][-1]
    assert "SESSION" not in text


def test_no_password_in_any_rendering(postgres_url):
    url = locate(postgres_url).url
    url = url.set(password=url.password or "not-to-be-shown")
    address = url.render_as_string(hide_password=False)
    frame, truth = clouds(40)
    frame["label"] = [*truth[:30], *[""] * 10]
    Session.create(address, frame, label_column="label").close()
    report = build_report(address, address)
    assert "`qbc label 'postgresql://" in json.dumps(report.to_dict())
    for shown in (report.to_text(400), report.to_html(), json.dumps(report.to_dict())):
        assert url.query["session"] in shown
        assert f":{url.password}@" not in shown
