import datetime as dt
import gzip
import json
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits

RECORDS = [{"id": "007", "text": "café"}, {"id": "008", "text": "NA"}]


@pytest.mark.parametrize("name", ["data.json", "data"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=1),
        json.dumps({"count": 2, "data": RECORDS}),
        json.dumps({"response": {"docs": RECORDS}}),
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps(pd.DataFrame(RECORDS).to_dict("list")),
        *(pd.DataFrame(RECORDS).to_json(orient=o) for o in ("columns", "split")),
    ],
)
def test_json_layouts_give_the_same_table(save, read, name, text):
    found = read(save(text, name))
    assert (found.names, found.rows) == (["id", "text"], [["007", "café"], ["008", "NA"]])


def test_nested_fields_become_columns_and_odd_values_survive(save, read):
    lines = '{"a": {"b": 1, "c": [1]}}\n{"a": {"b": NaN}, "d": 123456789012345678901}\n'
    found = read(save(gzip.compress((lines + '{"d": "\\ud83d"}').encode()), "x.jsonl.gz"))
    assert found.names == ["a.b", "a.c", "d"]
    assert found.rows == [
        [1, [1], None],
        [None, None, "123456789012345678901"],
        [None, None, "\\ud83d"],
    ]


def test_a_json_file_with_two_lists_asks_which(save, read):
    path = save(json.dumps({"train": RECORDS, "test": RECORDS[:1]}), "x.json")
    with pytest.raises(QbcError, match=r"--sheet.*'train', 'test'"):
        read(path)
    assert len(read(path, sheet="test").rows) == 1


def test_arff_dense_and_sparse(save, read):
    text = (
        "% about\r\n@RELATION r\r\n@attribute 'the text' string\r\n@attribute n numeric\r\n"
        "@attribute c {'<0', b}\r\n@data\r\n"
        "'it\\'s, ok', 1.5, '<0'\r\n% note\r\nx,?,b\r\n{0 'a b'}\r\n"
    )
    found = read(save(text, "weka"))
    assert found.names == ["the text", "n", "c"]
    assert found.rows == [["it's, ok", "1.5", "<0"], ["x", "?", "b"], ["a b", "0", "<0"]]


def test_a_workbook_with_a_cover_a_title_and_typed_cells(save, read):
    with xlsxwriter.Workbook("x.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Read me").write("A1", "See the next sheet")
        sheet = book.add_worksheet("表")
        sheet.write("B1", "Orders")
        sheet.write_row("B3", ["id", "n", "day"])
        sheet.write_row("B4", ["007", 3, dt.date(2024, 2, 1)])
        sheet.write_row("B5", ["NA", 2.5])
    found = read("x.xlsx")
    assert (found.sheet, found.names) == ("表", ["id", "n", "day"])
    assert found.rows == [["007", 3, "2024-02-01"], ["NA", 2.5, None]]
    assert "'Read me'" in found.notices
    assert read("x.xlsx", sheet="1").sheet == "Read me"
    with pytest.raises(QbcError, match="choose from 'Read me', '表'"):
        read("x.xlsx", sheet="Nope")


def test_a_stray_cell_in_the_far_corner_is_refused(save, read):
    with xlsxwriter.Workbook("x.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(QbcError, match="XFD1048576"):
        read("x.xlsx")


@pytest.mark.parametrize("span", [1, 2, 12])
def test_opendocument(save, read, span):
    cell = (
        f'<table:table-cell office:value-type="string" table:number-rows-spanned="{span}">'
        "<text:p>{}</text:p></table:table-cell>"
    )
    rows = [RECORDS[0].keys(), *(record.values() for record in RECORDS)]
    body = "".join(
        f"<table:table-row>{''.join(map(cell.format, r))}</table:table-row>" for r in rows
    )
    with zipfile.ZipFile("x.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<x><table:table table:name="S">{body}</table:table></x>')
    found = read("x.ods")
    assert found.rows == [["007", "café"], ["008", "NA"]]
    assert ("counts only for the first" in found.notices) == (span > 1)


def test_a_folder_of_texts(save, read):
    save("one\nline two", "texts/pos/a.txt")
    save("café", "texts/neg/b.txt", "cp1252")
    save("x", "texts/.hidden")
    save("x", "texts/photo.png")
    found = read("texts")
    assert found.rows == [["neg/b.txt", "café", "neg"], ["pos/a.txt", "one\nline two", "pos"]]
    assert "photo.png" in found.notices


def test_a_dataframe_with_odd_names_index_and_values(read):
    frame = pd.DataFrame(
        [[1, pd.NaT, 1], [None, pd.Timestamp("2024-01-02"), "x"]], columns=[0, "a", "a"]
    ).set_axis(pd.Index(["k", "k"], name="key"))
    found = read(frame)
    assert found.names == ["key", "0", "a", "a_2"]
    assert found.rows == [["k", 1.0, None, 1], ["k", None, "2024-01-02T00:00:00", "x"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.csv", b" \n", "is empty"),
        ("x.csv", b"\xef\xbb\xbf", "no rows"),
        ("x.csv", b"\0\0\1\2\3" * 100, "not look like text"),
        ("x.csv", b"SQLite format 3\0", "is a session"),
        ("x.csv.xz", b"\xfd7zXZ\0", "unpack it"),
        ("x.parquet", b"PAR1 cut short", "damaged"),
        ("x.xlsx", b"PK\3\4 cut short", "damaged"),
        ("x.jsonl", b'{"a": 1}\n{"a": 1}\n{"a": \n', "Line 3 "),
        ("x.json", b"7", "no list of records"),
        ("x.jsonl", b'{"a":' * 40 + b"1" + b"}" * 40, "32 levels"),
        ("x.json", b"[" * 100_000, "32 levels"),
        ("x.arff", b"@attribute a real\n@data\n1,2", "Line 3 "),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_gets_a_message(save, read, name, content, message):
    with pytest.raises(QbcError, match=message):
        read(save(content, name))


def test_a_json_document_may_be_one_very_long_line(save, read, monkeypatch):
    monkeypatch.setattr(limits.LINE, "most", 100)
    assert len(read(save(json.dumps(RECORDS * 5000), "x.json")).rows) == 10_000
