import pandas as pd
import pytest

from qbc_labeling import Session


@pytest.fixture
def start(save, run):
    save("id,text,price,label\n007,red fox,1.50,a\n008,blue jay,2,\n009,blue jay,2,\n010,owl,?,\n")
    return lambda options="": run(f"init data.csv --label-column label --classes a,b {options}")


def labels(rows):
    return [row["qbc_label"] for row in rows]


def test_only_new_rows_are_added_and_copies_are_found(start, save, run, exported):
    start()
    save("Price;TEXT;id;label\n1.5;red fox;007;a\n1.5;red fox;011;\n3;elk;012;c\n", "more.csv")
    said = run("add data.qbc more.csv")
    assert "Added 2 rows and 1 label; the session already held 1 row" in said
    assert "1 class to those declared: 'c'" in said
    assert "Added 0 rows and 0 labels" in run("add data.qbc more.csv")
    rows = exported()
    assert [(row["id"], row["qbc_source"]) for row in rows[4:]] == [
        ("011", "duplicate"),
        ("012", "imported"),
    ]


def test_labels_match_by_content_even_from_typed_cells(start, exported):
    start()
    frame = pd.DataFrame({"text": ["owl", "blue jay"], "price": [None, 2.0], "tag": ["B", "a"]})
    with Session.open("data.qbc") as session:
        added = session.add(frame, label_column="tag")
    assert (added.rows, added.labels) == (0, 2)
    assert labels(exported()) == ["a", "a", "a", "b"]


@pytest.mark.parametrize(("first", "later"), [("--id-column id", ""), ("", "--id-column id")])
def test_labels_match_by_id_alone(start, save, run, exported, first, later):
    start(first)
    save("id,label\n010,b\n007,b\n999,a\n", "labels.csv")
    said = run(f"add data.qbc labels.csv {later}")
    assert "Left out 1 row whose id" in said
    assert "Replaced 1 label" in said
    assert labels(exported()) == ["b", "", "", "b"]


def test_a_row_edited_under_its_id_is_not_added_again(start, save, run, exported):
    start("--id-column id")
    save("id,text,price,extra\n007,red vixen,1.5,x\n", "more.csv")
    said = run("add data.qbc more.csv")
    assert "The cells of 1 row differ" in said
    assert "no column 'extra'" in said
    assert [row["text"] for row in exported()] == ["red fox", "blue jay", "blue jay", "owl"]


def test_an_answer_given_here_stands_and_the_row_is_flagged(start, save, run, exported):
    start()
    with Session.open("data.qbc") as session:
        session.label(3, "a")
    save("text,price,label\nowl,,b\n", "more.csv")
    said = run("add data.qbc more.csv")
    assert "the answers stand" in said
    assert "0 labels" in said
    assert [(r["id"], r["qbc_label"]) for r in exported("--flagged")] == [("010", "a")]
    with Session.open("data.qbc") as session:
        session.remove_class("a")
        assert session.status().labelled == 0


def test_adding_the_source_again_undoes_no_correction_and_no_renaming(start, run, exported):
    start()
    with Session.open("data.qbc") as session:
        session.label(0, "b")
        session.rename_class("a", "apple")
        assert session.add("data.csv").labels == 0
        assert session.classes == ["apple", "b"]
    assert exported("--flagged") == []


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("text\nelk\n", "", "lacks 'price'"),
        ("id,label\n1,new\n", "--id-column id", "No id in more.csv"),
        ("key,label\n007,a\n", "--id-column key", "no column 'key'"),
    ],
)
def test_a_refused_file_changes_nothing(start, save, run, text, options, message):
    start()
    before = run("status data.qbc --json")
    save(text, "more.csv")
    run(f"add data.qbc more.csv {options}", fails=message)
    assert run("status data.qbc --json") == before


def test_an_export_saved_again_by_a_spreadsheet_is_not_added_twice(save, run, exported):
    save("order,day,text\n007,2024-03-01,late again\n008,2024-03-02,very quick\n")
    run("init data.csv --classes a,b")
    save("order,day,text,qbc_label\n7,3/1/2024,late again,a\n8,3/2/2024,very quick,b\n", "back.csv")
    run("add data.qbc back.csv", fails="--id-column")
    run("add data.qbc back.csv --id-column order")
    assert [(row["order"], row["qbc_label"]) for row in exported()] == [("007", "a"), ("008", "b")]
    save("order,day,text,qbc_label\n9,2024-03-03,something new,a\n", "other.csv")
    assert "Added 1 row and 1 label" in run("add data.qbc other.csv")
