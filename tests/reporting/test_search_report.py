"""The report on a search for one class."""

import re
from collections import Counter

from qbc_labeling import Session
from tests.reporting.helpers import clouds, findings


def test_nothing_reads_as_recall_until_draws_back_it_and_each_pick_is_credited(tmp_path):
    def answer(count):
        for _ in range(count):
            item = session.next()
            reasons[item.reason] += 1
            session.label(item, "yes" if truth[item.row] == "cat" else "no")
        session.retrain()

    (frame, truth), reasons = clouds(120, apart=8), Counter()
    with Session.create(tmp_path / "s.qbc", frame, classes="yes,no", find="yes") as session:
        session.retrain()
        for count in (8, 16, 16):
            answer(count)
        early, text = findings(session)
        session.audit(70)
        answer(70)
        late, later = findings(session)
    assert (early["goal"]["backed"], late["goal"]["backed"]) == (False, True)
    assert [found["total"] for found in early["classes"]] == [None, None]
    assert late["classes"][0]["total"]["low"] == sum(truth == "cat")
    for claim in ("95% interval", "Estimated recall", "Estimated rows"):
        assert (claim in text, claim in later) == (False, True)
    for caveat in ("Many more may be left", "Finds so far"):
        assert (caveat in text, caveat in later) == (True, False)
    assert re.search(rf"\b{reasons['cold_start']} chosen by qbc as typical", early["methods"])
    assert "chosen otherwise" not in early["methods"] + late["methods"]
