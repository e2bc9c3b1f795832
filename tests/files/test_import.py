import json
import os
from pathlib import Path

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.intake import planning
from qbc_labeling.intake.origins import session_beside, source_change
from qbc_storage.files import limits, streams


def verdicts(rows):
    return [(row["qbc_label"], row["qbc_source"]) for row in rows]


def test_init_says_what_it_understood(save, run):
    save(
        "Report\nid;text;price\n1;a fine café by the sea;1,5\n2;too loud for me;?\n",
        encoding="cp1252",
    )
    save("good: worth a visit\n\nbad\n", "classes.txt")
    said = run("init data.csv --classes-file classes.txt")
    for words in ("cp1252, semicolons", "Decimal commas in: price", "'?'", "2 rows", "title row"):
        assert words in said
    with Session.open("data.qbc") as session:
        details = [(c.name, c.description) for c in session.class_details()]
    assert details == [("good", "worth a visit"), ("bad", "")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("init nope.csv", "does not exist"),
        ("init header.csv", "no rows"),
        ("init data.csv --label-column lable", "did you mean 'label'"),
        ("init data.csv --ignore text,label", "left to learn from"),
        ("init data.csv --ignore label --label-column label", "two uses"),
        ("init data.csv --classes a,A", "one class"),
        ("init data.csv --classes-file nope.txt", "nope.txt"),
        ("init data.csv --kind text=poem", "not a kind"),
        ("init data.csv --seed -1", "seed"),
        ("init data.csv --session data.csv --force", "itself"),
        ("init data.csv --session no/where.qbc", "does not exist"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(save, run, line, message):
    save("text,label\n", "header.csv")
    save("text,label\none,a\ntwo,b\n")
    run(line, fails=message)
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "header.csv"]


def test_labels_come_in_with_their_spellings_joined(save, run, exported):
    save("text,label\na,Spam\nb, spam \nc,\nd,ham;spam\ne,NA\n")
    said = run("init data.csv --label-column label")
    assert "' spam ' as 'Spam'" in said
    assert "several tags" in said
    assert [row["qbc_label"] for row in exported()] == ["Spam", "Spam", "", "ham;spam", "NA"]


def test_whole_numbers_that_pandas_made_floats_are_the_declared_classes(save):
    frame = pd.DataFrame({"text": list("abc"), "y": [1.0, None, 0.0]})
    with Session.create("data.qbc", frame, classes=[0, 1], label_column="y") as session:
        assert session.status().classes == {"0": 1, "1": 1}


def test_five_copies_are_asked_once_and_exported_five_times(save, exported):
    texts = [f"text {n}" for n in range(15)] + ["again"] * 5
    frame = pd.DataFrame({"id": range(20), "text": texts})
    asked = []
    with Session.create("data.qbc", frame, classes=["a", "b"]) as session:
        while item := session.next():
            asked.append(item.row)
            session.label(item, "a")
    assert sorted(asked) == list(range(16))
    assert verdicts(exported())[15:] == [("a", "human")] + [("a", "duplicate")] * 4


def test_conflicting_labels_on_copies_are_kept_and_flagged(save, run, exported):
    save("text,label\nsame,a\nother,a\nsame,b\n")
    assert "flagged" in run("init data.csv --label-column label")
    assert verdicts(exported("--flagged")) == [("a", "imported"), ("b", "imported")]


def test_what_only_later_rows_show_is_taken_in(save, run, monkeypatch):
    monkeypatch.setattr(planning, "_SAMPLE_ROWS", 1)
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 500)
    records = [{"text": "same", "n": n % 7, "site": "a", "size": "1"} for n in range(300)]
    records += [{"text": "same", "n": "many", "site": "b", "late": n, "y": "x"} for n in range(300)]
    save("\n".join(map(json.dumps, records)), "data.jsonl")
    assert "Later rows differ" in run("init data.jsonl")
    with Session.open("data.qbc") as session:
        kinds = {c.name: c.kind for c in session.settings.columns if c.role == "feature"}
        assert session.status().items == 600
    assert (kinds["n"], kinds["site"], kinds["late"]) == ("category", "category", "number")
    assert "text" not in kinds
    assert "300 labels" in run("init data.jsonl --label-column y --force")


@pytest.mark.parametrize(("limit", "message"), [("ROWS", "over 3 rows"), ("CELL", "Row 2")])
def test_limits_are_enforced(save, run, monkeypatch, limit, message):
    monkeypatch.setattr(getattr(limits, limit), "most", 3)
    save("text\na\nlong\nb\nc\n")
    run("init data.csv", fails=message)
    assert not Path("data.qbc").exists()


def test_a_changed_file_is_noticed_until_it_is_added(save, run):
    path = save("text\none\ntwo\n")
    run("init data.csv")
    with Session.open(session_beside("data.csv.gz")) as session:
        os.utime(path, (0, 0))
        assert source_change(session.view, "data.csv") is None
        save("text\none\ntwo\nthree\n")
        assert "`qbc add data.qbc data.csv`" in source_change(session.view, "data.csv")
        assert session.add("data.csv").rows == 1
        assert source_change(session.view, "data.csv") is None


def test_scripts_are_warned_of_an_answer_among_the_features(save):
    with pytest.warns(UserWarning, match="'label' looks like the answer"):
        Session.create("data.qbc", save("text,label\none,a\ntwo,b\n")).close()
