import datetime as dt
import json
import zipfile
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qbc_labeling import Session
from qbc_labeling.columns import Column
from qbc_plugin.errors import QbcError
from qbc_storage.files import write_table

SUFFIXES = ["csv", "tsv", "csv.gz", "jsonl", "json", "parquet", "xlsx"]
AWKWARD = ["a\x0bb", "=1+1", "'=1+1", "NA", "007", "很好", "-5", "@x", " a ", "a\r\nb", "_x000D_"]
AWKWARD += ["<r>&</r>", "{=A1}", "http://x", '"Big" deal', "\tx", "a\rb", "\x00", " "]


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=15)
@example(texts=AWKWARD)
@given(texts=st.lists(st.text(min_size=1), min_size=1, max_size=5))
def test_text_comes_back_from_every_format(tmp_path_factory, read, suffix, texts):
    path = tmp_path_factory.getbasetemp() / f"property.{suffix}"
    rows = [[text, "a"] for text in texts]
    write_table(path, [Column("=text"), Column("qbc_label")], [rows], force=True)
    found = read(path)
    assert (found.names, found.rows) == (["=text", "qbc_label"], rows)


def test_formulas_are_guarded_unless_raw(save, run, exported, read):
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-5", "-1.5e3", "'=x", "fine"]
    Session.create("data.qbc", pd.DataFrame({"text": texts})).close()
    assert "6 cells" in run("export data.qbc -o safe.csv")
    assert [row["text"] for row in exported()] == [
        "'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "' =1", "-5", "-1.5e3", "''=x", "fine",
    ]  # fmt: skip
    assert [row["text"] for row in exported("--raw")] == texts
    assert [row[0] for row in read("out.csv").rows] == texts
    run("export data.qbc -o out.xlsx")
    assert b"<f>" not in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")


def test_parquet_keeps_its_types_and_values(save, run):
    table = pa.table(
        {
            "text": ["one", None],
            "big": pa.array([2**64 - 1, None], pa.uint64()),
            "small": pa.array([1.1, float("inf")], pa.float32()),
            "when": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "Europe/Oslo")),
            "day": [dt.date(2024, 1, 2), None],
            "time": [dt.time(1, 2, 3), None],
            "span": [dt.timedelta(seconds=-1.5), None],
            "money": [Decimal("1.10"), None],
            "bytes": [b"\xff", b""],
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "nested": [{"tags": ["x"], "on": dt.date(2020, 1, 1)}, None],
        }
    )
    pq.write_table(table, "data.parquet")
    run("init data.parquet")
    run("export data.qbc -o out.parquet")
    assert pq.read_table("out.parquet").select(table.column_names) == pq.read_table("data.parquet")


def test_json_records_keep_their_shape(save, run):
    records = [
        {"text": "one", "meta": {"n": 1, "deep": {"x": [1, {"y": None}]}}, "a.b": 1.0, "z": None},
        {"text": "two", "meta": None, "z": True},
        {"text": "three", "meta": {"n": "many"}, "z": {}},
    ]
    save("\n".join(map(json.dumps, records)), "data.jsonl")
    run("init data.jsonl")
    run("export data.qbc -o out.jsonl")
    added = dict.fromkeys(["qbc_label", "qbc_source", "qbc_confidence"])
    lines = Path("out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [record | added for record in records]
    run("export data.qbc -o out.parquet")
    assert pq.read_table("out.parquet")["meta.n"].to_pylist() == ["1", None, "many"]


def test_predictions_fill_the_rest_and_options_select(trained, exported, reviews):
    rows = exported("--predictions")
    assert list(rows[0]) == [*reviews.columns, "qbc_label", "qbc_source", "qbc_confidence"]
    assert [row["qbc_source"] for row in rows] == ["human"] * 30 + ["model"] * 90
    assert [row["qbc_label"] for row in rows] == reviews.truth.tolist()
    assert len(exported("--labelled")) == 30
    confidences = sorted(float(row["qbc_confidence"]) for row in rows[30:])
    sure = exported(f"--labelled --min-confidence {confidences[45]}")
    assert len(sure) == 30 + sum(value >= confidences[45] for value in confidences)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_an_export_comes_back_without_its_predictions(trained, run, read, suffix):
    run(f"export data.qbc -o out.{suffix} --predictions")
    assert "30 labels" in run(f"init out.{suffix} --ignore truth")
    with Session.open("out.qbc") as session:
        features = [c.name for c in session.settings.columns if c.role == "feature"]
        session.export("again.csv")
    assert features == ["text", "price", "shop", "day"]
    first, again = read(f"out.{suffix}"), read("again.csv")
    assert again.names == first.names
    assert [row[:-3] for row in again.rows] == [row[:-3] for row in first.rows]
    assert [row[-2] for row in again.rows] == ["imported"] * 30 + [""] * 90
    said = run(f"add data.qbc out.{suffix}")
    assert "0 rows and 0 labels" in said
    assert "no label from 90 rows" in said


def test_notes_and_flags_come_back_with_an_export(trained, run, exported):
    trained.note(0, "unsure")
    trained.flag(50)
    trained.close()
    before = exported("--notes")
    run("init out.csv --session data.qbc", fails="holds 30 labels; resume")
    assert "replaced a session with 30 labels" in run("init out.csv --session data.qbc --force")
    marks = [
        [(r["qbc_note"], r["qbc_flagged"]) for r in rows] for rows in (before, exported("--notes"))
    ]
    assert marks[0] == marks[1]
    assert (marks[1][0], marks[1][50]) == (("unsure", "False"), ("", "True"))


def test_a_source_in_another_dialect_gets_a_pointer_to_xlsx(save, run):
    save("text;n\nschön;1,5\ngut;2\n")
    run("init data.csv")
    assert ".xlsx" in run("export data.qbc -o out.csv")


def test_history_notes_and_agreement(trained, exported):
    trained.note(40, "unsure")
    trained.label(41, "angry")
    trained.undo()
    assert exported("--notes")[40]["qbc_note"] == "unsure"
    events = [
        (e["qbc_kind"], e["id"], e["qbc_detail"], e["qbc_undone"]) for e in exported("--history")
    ]
    assert events[30:] == [
        ("note", "040", "unsure", "False"),
        ("label", "041", "", "True"),
        ("undo", "041", "", "False"),
    ]
    with Session.open("data.qbc", annotator="b") as other:
        other.settle(0, "angry")
    assert [row["qbc_agreement"] for row in exported()[:2]] == ["settled", ""]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "-o FILE"),
        ("-o data.csv", "--force"),
        ("-o out.doc", ".parquet"),
        ("-o no/out.csv", "does not exist"),
        ("-o out.csv --predictions", "two classes"),
        ("-o out.csv --min-confidence 90", "0 to 1"),
        ("-o out.xlsx", "over 32,767 characters"),
        ("--model data.qbc --force", "is a session"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(save, run, options, message):
    save("text\none\n" + "x" * 40_000)
    run("init data.csv")
    run(f"export data.qbc {options}", fails=message)
    assert sorted(path.name for path in Path().iterdir()) == ["data.csv", "data.qbc"]


def test_excel_keeps_every_digit_and_the_dates(save, read):
    frame = pd.DataFrame({"x": [0.1 + 0.2, 1e-20], "n": [2**62 + 1, 7]})
    frame["day"] = pd.to_datetime(["2024-01-02 03:04:05", None])
    with Session.create("data.qbc", frame) as session:
        session.export("out.xlsx")
    assert [row[:3] for row in read("out.xlsx").rows] == [
        [0.1 + 0.2, str(2**62 + 1), "2024-01-02T03:04:05"],
        [1e-20, 7, None],
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_write_that_the_disk_refuses_leaves_the_earlier_file(save, reviews, suffix):
    resource = pytest.importorskip("resource")
    path, rows = save("earlier", f"out.{suffix}"), reviews.to_numpy().tolist()
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limit[1]))
    try:
        with pytest.raises(QbcError, match="the disk is full"):
            write_table(path, list(map(Column, reviews.columns)), [rows], force=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [(path.name, "earlier")]
