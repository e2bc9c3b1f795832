"""An exported workbook: its first sheet as a spreadsheet shows it, and its summary."""

import re
import zipfile

import pytest
from python_calamine import CalamineWorkbook
from sklearn.dummy import DummyClassifier

from qbc_labeling import Session
from qbc_labeling.own_learner import learner_session
from qbc_labeling.results.class_counts import class_counts
from qbc_plugin import ActiveLearner
from qbc_storage.phrases import percent
from tests.session.helpers import answer, blobs, new_session
from tests.votes.helpers import voted, voted_session

pytestmark = pytest.mark.usefixtures("save")


def xml(sheet, name="out.xlsx"):
    with zipfile.ZipFile(name) as archive:
        return archive.read(f"xl/worksheets/sheet{sheet}.xml").decode()


def sheet_rows(index):
    book = CalamineWorkbook.from_path("out.xlsx")
    return book.get_sheet_by_index(index, load_merged_cells=False).to_python()


def summary(session, **options):
    """Its text, and its rows by their first cell."""
    session.export("out.xlsx", force=True, **options)
    rows = sheet_rows(1)
    text = " ".join(row[0] for row in rows)
    return text, {row[0]: [cell for cell in row[1:] if cell != ""] for row in rows}


def work(session, answers):
    answer(session, answers)
    session.retrain()


@pytest.mark.parametrize("command", ["export data.qbc", "predict data.qbc data.csv"])
def test_the_header_is_frozen_and_filters_and_columns_fit(trained, run, command):
    run(f"{command} -o out.xlsx")
    sheet = xml(1)
    assert re.search('<pane ySplit="1"[^>]*state="frozen"', sheet)
    assert '<autoFilter ref="A1:I121"/>' in sheet
    widths = {
        int(n): float(w) for n, w in re.findall(r'<col min="(\d+)"[^>]*? width="([\d.]+)', sheet)
    }
    assert widths[1] < 10
    assert 40 < widths[2] < 45  # the longest text has 40 characters
    assert widths[9] > len("qbc_confidence") + 2


def test_an_explained_workbook_on_each_engine(where):
    with new_session(where) as session:
        work(session, 20)
        session.export("out.xlsx", predictions=True, explain=True)
    header, *rows = sheet_rows(0)
    assert len(rows) == 60
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        assert row["qbc_why"].startswith(f"{row['qbc_label']}: ")
        assert row["qbc_nearest"].count("row ") == 3


def test_the_summary_counts_changed_votes_and_copies_and_explains_each_column():
    frame, truth = voted(60)
    rows = [*range(60), 0, 0]
    with voted_session("s.qbc", frame.iloc[rows]) as session:
        for row in range(15):
            session.label(row, truth[row])
        text, _ = summary(session, predictions=True, votes=True, notes=True)
        table = sheet_rows(0)
        cells = dict(zip(table[0], zip(*table[1:], strict=True), strict=True))
        changed = sum(a != b for a, b in zip(cells["old"], cells["qbc_label"], strict=True))
        assert changed > 0
        assert f"differs from “old” on {changed} of the 62 rows" in text
        assert "Labelled includes 2 rows" in text
        assert all(f"{name} " in text for name in cells if name.startswith("qbc_"))
        assert "--votes" not in text
        text, _ = summary(session)
        assert all(part in text for part in ("of the 17 rows", "export with --votes"))


def test_the_summary_gives_the_counts_their_intervals_and_an_estimate():
    with new_session("s.qbc", rows=200) as session:
        session.audit(30)
        work(session, 30)
        text, rows = summary(session, predictions=True)
        frame, counts = session.to_frame(predictions=True), class_counts(session.view)
        estimate, low, high = session.accuracy()
        for count in counts:
            sources = frame.qbc_source[frame.qbc_label == count.name].value_counts()
            expected = [sources.human, sources.model, *map(round, count.total)]
            # A workbook keeps 16 digits, one fewer than a float may need.
            assert rows[count.name] == pytest.approx([*expected, count.total.estimate / 200])
            assert count.total.low <= 100 <= count.total.high
        assert "200 rows: 30 labelled in qbc, 170 predicted by a model" in text
        assert f"An estimated {percent(estimate)} of" in text
        assert f"(95% interval {min(low, 0.99):.0%} to {high:.0%})" in text
        assert "guarantee" not in text.lower()
        assert "Only some" not in text
        assert "Only some" in summary(session, min_confidence=0.9)[0]
        text, labelled = summary(session, labelled=True)
    assert "30 rows of the file's 200" in text
    assert "An estimated" not in text
    assert labelled["a"] == [rows["a"][0], 0, *rows["a"][2:]]


def test_without_random_draws_nothing_is_estimated(trained):
    text, rows = summary(trained, predictions=True)
    assert "accuracy of the predictions is not known" in text
    assert rows["Class"] == ["Labelled", "Predicted"]
    assert sum(rows["pleased"] + rows["angry"]) == 120


def test_only_a_whole_checked_export_is_called_guaranteed():
    with new_session("s.qbc", rows=100, target=0.8) as session:
        work(session, 15)
        assert "have no guarantee" in summary(session, predictions=True)[0]
        while not session.status().goal.reached:
            work(session, 15)
        text = summary(session, predictions=True)[0]
        assert f"Guaranteed: a{session.status().goal.share_claim[1:]}" in text
        assert "80% is reached" in text
        assert "An estimated" not in text
        for options in ({"min_confidence": 0.5}, {}):
            assert "Guaranteed" not in summary(session, **options)[0]


def test_a_search_gives_its_finds_and_whether_they_are_all():
    with new_session("s.qbc", rows=30, find="b") as session:
        work(session, 8)
        text = summary(session)[0]
        assert f"Found {session.status().classes['b']} rows of the class b in 8 items" in text
        assert "not yet shown that at least 95%" in text
        work(session, 22)
        text, rows = summary(session)
    assert "not yet" not in text
    assert rows["b"] == [15, 0]


def test_an_absent_learners_accuracy_is_not_given_to_the_committee():
    learner = ActiveLearner(DummyClassifier())
    with learner_session(learner, blobs(100)[0], classes=["a", "b"], session="s.qbc") as session:
        session.audit(30)
        work(session, 30)
        own = summary(session, predictions=True)[0]
    with Session.open("s.qbc") as session, pytest.warns(UserWarning, match="predicts instead"):
        standing_in = summary(session, predictions=True)[0]
    low, high = (int(re.search(r"An estimated >?(\d+)%", t)[1]) for t in (own, standing_in))
    assert low < 70 < 85 < high


def test_names_stay_text_and_a_small_workbook_comes_back_without_a_word_on_sheets(save, read):
    names = ["=1+1", "007", "<r>x</r>", "http://a.example"]
    save("text\n=A1\nsecond one\nthird one\n", "=2+2.csv")
    with Session.create("s.qbc", "=2+2.csv", classes=names, multi_label=True) as session:
        session.label(0, names[:2])
        session.label(1, [])
        _, rows = summary(session)
    assert [rows[name] for name in names] == [[1, 0], [1, 0], [0, 0], [0, 0]]
    assert "=2+2.csv" in rows
    assert "<f>" not in xml(1) + xml(2)
    back = read("out.xlsx")
    assert (back.names[0], len(back.rows), back.notices) == ("text", 3, "")
    assert "=2+2.csv" in str(vars(read("out.xlsx", sheet="2")))
