"""An export that comes back edited, an addition undone, and columns that change their use."""

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_plugin import QbcError


def sheet(run, options=""):
    run(f"export data.qbc -o out.csv --force {options}")
    return pd.read_csv("out.csv", dtype=str, keep_default_na=False)


def back(run, table, options="", fails=None, encoding="utf-8"):
    table.to_csv("back.csv", index=False, encoding=encoding, errors="replace")
    return run(f"add data.qbc back.csv {options}", fails=fails)


def other(label):
    return "angry" if label == "pleased" else "pleased"


@pytest.fixture
def small(save, run):
    rows = [
        f"{123456789012340 + 7 * n},note {n} from Łódź,{'ab'[n % 2] * (n < 4)}" for n in range(8)
    ]
    save("\n".join(["id,text,label", *rows]))
    run("init data.csv --label-column label")


def test_corrected_predictions_are_taken_while_the_fit_is_the_same(trained, run):
    table = sheet(run, "--predictions")
    assert "0 rows and 0 labels" in back(run, table)
    table.loc[[50, 60], "qbc_label"] = table.qbc_label[[50, 60]].map(other)
    assert "0 rows and 2 labels" in back(run, table)
    found = sheet(run)[30:].query("qbc_label != ''")
    assert found.qbc_label.to_dict() == table.qbc_label[[50, 60]].to_dict()
    again = back(run, table)
    assert "0 rows and 0 labels" in again
    assert "corrected" not in again
    table.loc[70, "qbc_label"] = other(table.qbc_label[70])
    assert "0 rows and 1 label" in back(run, table)


def test_no_row_is_blamed_or_taken_when_the_exports_model_is_gone(trained, run):
    table = sheet(run, "--predictions")
    table.loc[[0, 50], "qbc_label"] = table.qbc_label[[0, 50]].map(other)
    assert "0 rows and 2 labels" in back(run, table, "--take-edits")
    assert "has changed" not in back(run, table, "--take-edits")
    table.loc[70, "qbc_label"] = other(table.qbc_label[70])
    said = back(run, table)
    assert "0 rows and 0 labels" in said
    assert "on those rows only" in said
    assert "(71" not in said


def test_a_copy_is_named_only_if_it_was_edited(save, run):
    save("text,label\nash,a\nash,\nelm,b\nelm,\n")
    run("init data.csv --label-column label")
    table = sheet(run)
    table.loc[[0, 3], "qbc_label"] = ["b", "a"]
    for _ in range(2):
        assert "In 1 row (4)" in back(run, table)


def test_answers_given_here_give_way_only_when_asked_and_come_back_on_undo(trained, run):
    trained.note(3, "mine")
    first = sheet(run, "--notes")
    table = first.copy()
    table.loc[0, "qbc_label"], table.loc[1, "qbc_label"] = other(first.qbc_label[0]), ""
    table.loc[2, ["qbc_flagged", "qbc_note"]], table.loc[3, "qbc_note"] = ["x", "odd"], ""
    said = back(run, table)
    assert said.count("--take-edits") == 3
    found = sheet(run, "--notes")
    assert found.qbc_label.equals(first.qbc_label)
    assert found.qbc_note[:4].tolist() == ["", "", "odd", "mine"]
    assert found.qbc_flagged[2].lower() == "true"
    back(run, table, "--take-edits")
    found = sheet(run, "--notes")
    assert found[["qbc_label", "qbc_note"]].equals(table[["qbc_label", "qbc_note"]])
    run("add data.qbc --undo")
    run("add data.qbc --undo")
    assert sheet(run, "--notes").equals(first)
    run("add data.qbc --undo", fails="no addition left")


def test_edits_in_the_sources_own_label_column_and_cleared_labels(small, run):
    table = sheet(run)
    table.loc[[0, 1, 5], "label"] = ["b", "", "c"]
    table.loc[2, "qbc_label"] = ""
    for _ in range(2):
        back(run, table)
        assert sheet(run).qbc_label.tolist() == ["b", "", "", "b", "", "c", "", ""]


def test_an_old_export_clears_nothing(small, run):
    table = sheet(run)
    with Session.open("data.qbc") as session:
        session.label(6, "a")
    assert "the session's stays" in back(run, table, "--take-edits")
    assert sheet(run).qbc_label[6] == "a"


@pytest.mark.parametrize("columns", [slice(None), slice(4)])
def test_a_changed_export_is_refused(small, run, columns):
    table = sheet(run).iloc[:, columns]
    back(run, table, fails="--new-rows", encoding="cp1252")
    rounded = table.assign(id="1.23457E+14")
    back(run, rounded, fails="--new-rows")
    back(run, rounded, "--id-column id", fails="--new-rows")
    run("export data.qbc -o history.csv --history")
    run("add data.qbc history.csv", fails="history")
    assert len(sheet(run)) == 8
    assert "Added 8 rows" in back(run, rounded, "--new-rows")


def test_a_few_changed_rows_are_left_out_but_appended_ones_are_new(small, run):
    table = sheet(run)
    changed = table.copy()
    changed.loc[6, "text"], changed.loc[7, "qbc_label"] = "mended", "a"
    said = back(run, changed)
    assert "Added 0 rows and 1 label" in said
    assert "Left out 1 row" in said
    assert "Added 1 row" in back(run, pd.concat([table, changed[6:7]]))


@pytest.mark.parametrize(
    ("stored", "saved"),
    [
        ("Größe passt nicht", "Gr??e passt nicht"),
        ("Größe passt nicht", "Größe passt nicht".encode().decode("cp1252")),
        ("заказ", "заказ".encode().decode("cp1252")),
        ("заказ не пришёл", "????? ?? ??????"),
    ],
)
def test_a_source_saved_again_under_another_name_doubles_nothing(save, run, stored, saved):
    save(f"text\nthe box was wet\n{stored}\nbilled twice again\n")
    run("init data.csv --classes a,b")
    save(f"text\nthe box was wet\na new one\n{saved}\nbilled twice again\nand one more\n", "2.csv")
    said = run("add data.qbc 2.csv")
    assert "Added 2 rows" in said
    assert "Left out 1 row" in said
    assert "Added 1 row" in run("add data.qbc 2.csv --new-rows")


def test_rounded_ids_and_lost_seconds_double_nothing_but_another_month_is_new(save, run):
    def table(ids, time):
        rows = [f"{id_},Frau Müller {n},{time.format(n + 1)}" for n, id_ in enumerate(ids)]
        return "\n".join(["id,text,at", *rows])

    ids = [123456789012340 + 7 * n for n in range(6)]
    save(table(ids, "2024-03-0{} 10:15:42"))
    run("init data.csv --classes a,b")
    save(table(["1.23457E+14"] * 6, "2024-03-0{} 10:15"), "copy.csv")
    assert "Left out 6 rows" in run("add data.qbc copy.csv")
    april = table([id_ + 100 for id_ in ids], "2024-04-0{} 10:15:42")
    save(f"{april}\n{ids[0]},Frau Möller 0,2024-03-01 10:15:42", "april.csv")
    assert "Added 7 rows" in run("add data.qbc april.csv")


def test_undoing_an_addition_leaves_no_trace_in_later_rounds(trained, reviews, run):
    trained.retrain()
    before = sheet(run, "--predictions")
    more = reviews[:40].assign(id=reviews.id + "x", price=[*reviews.price[:20], *range(20)])
    trained.add(more.assign(said="new"), label_column="said")
    trained.retrain()
    trained.label(150, "angry")
    with pytest.raises(QbcError, match=r"since worked on 1 row \(151\)"):
        trained.undo_add()
    trained.undo()
    assert "40 rows and 40 labels" in trained.undo_add()
    assert (trained.classes, trained.view.copies()) == (["pleased", "angry"], {})
    assert sheet(run, "--predictions").equals(before)
    trained.add(more.assign(text="something else entirely"))
    trained.export("mine.csv", predictions=True)
    assert pd.read_csv("mine.csv", dtype=str, keep_default_na=False).equals(
        sheet(run, "--predictions")
    )
    trained.retrain()
    assert trained.next() is not None


@pytest.mark.filterwarnings("ignore:The column 'truth' looks like the answer")
def test_columns_change_their_use_as_if_imported_so(trained, reviews, run):
    trained.retrain()
    said = run("columns data.qbc --ignore text --show-column price --kind truth=category")
    assert "Categories: shop, truth" in said
    changed = sheet(run, "--predictions")
    options = {"ignore": "text", "show_column": "price", "kinds": {"truth": "category"}}
    with Session.create("fresh.qbc", "data.csv", classes="pleased,angry", **options) as fresh:
        for row in range(30):
            fresh.label(row, reviews.truth[row])
        assert trained.view.copies() == fresh.view.copies() != {}
        fresh.export("fresh.csv", predictions=True)
    assert changed.equals(pd.read_csv("fresh.csv", dtype=str, keep_default_na=False))
    trained.configure(text_column="text")
    assert (trained.view.copies(), trained.status().labelled) == ({}, 30)
    run("columns data.qbc --ignore text,shop,day,truth", fails="No column would be left")


def test_audit_items_and_vectors_follow_the_columns(trained, reviews, run):
    trained.audit(15)
    for _ in range(15):
        item = trained.next()
        trained.label(item, reviews.truth[item.row])
    trained.retrain()
    with trained.store.write() as tx:
        tx.vectors.put("some model", {0: b"12"})

    def vectors():
        with trained.view.read() as tx:
            return list(tx.vectors.ids("some model"))

    assert not trained.status().stale
    trained.configure(ignore="price")
    assert trained.status().stale
    assert vectors() == [0]
    trained.configure(ignore="text")
    assert vectors() == []
    drawn = [draw.item_id for draw in trained.view.draws()]
    assert list(trained.view.originals(drawn).values()) == sorted(set(drawn))
    run("report data.qbc -o before.html")
    trained.retrain()
    assert trained.accuracy() is not None


def test_rows_are_regrouped_and_taken_back_on_each_engine(where):
    table = pd.DataFrame({"word": ["ash", "elm"] * 3, "size": [0.5, 1, 2, 3, 5, 8]})
    with Session.create(where, table, classes="a,b") as session:
        session.add(pd.concat([table, table.assign(said="c")]), label_column="said")
        session.configure(ignore="size")
        assert session.view.copies()[0] == 6
        session.undo_add()
        assert session.view.copies() == {0: 3, 1: 3, 2: 0, 3: 0, 4: 0, 5: 0}
        assert (session.classes, session.status().labelled) == (["a", "b"], 0)
