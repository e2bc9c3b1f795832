"""Files as other tools write them."""

import datetime as dt
import gzip
import json
import os
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from qbc_plugin.errors import QbcError
from qbc_storage.files import limits


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "我的订单还没有发货，请尽快处理"),
        ("big5", "我的訂單還沒有出貨，請盡快處理"),
        ("cp932", "①注文した商品がまだ届きません"),
        ("cp949", "주문한 상품이 아직 도착하지 않았습니다"),
        ("cp1250", "Zboží ještě nedorazilo, prosím o vrácení peněz"),
        ("cp1251", "Мой заказ до сих пор не отправлен"),
        ("cp1252", "Ma commande n’a pas été expédiée à temps"),
        ("cp1253", "Η παραγγελία μου δεν έχει σταλεί ακόμα"),
        ("cp1254", "Siparişim hâlâ gönderilmedi, lütfen yardımcı olur musunuz"),
        ("utf-16-le", "No byte-order mark, señor"),
    ],
)
def test_the_encoding_is_found_and_named(save, read, encoding, text):
    found = read(save(f"id\ttext\r\n1\t{text}\r\n", encoding=encoding))
    assert found.rows == [["1", text]]
    assert encoding.startswith("utf") or f"Read as {found.encoding}, " in found.notices


def test_a_guess_from_one_letter_is_shown_with_the_way_to_mend_it(save, read):
    path = save("text\n£5 refund\n", encoding="cp1252")
    found = read(path)
    assert f"which gives {found.rows[0][0][:2]!r}; if letters look wrong" in found.notices
    named = read(path, encoding="cp1252")
    assert (named.rows, named.notices) == ([["£5 refund"]], "")


@pytest.mark.parametrize("name", ["BMI", "ID3", "MZ", "OTTO", "<5"])
def test_a_name_that_starts_like_another_format_is_a_name(save, read, name):
    assert read(save(f"{name},text\n1,café\n")).names == [name, "text"]


def test_a_byte_order_mark_is_written_on_request(save, run):
    save("text,label\nGröße,a\nklein,b\n")
    run("init data.csv --label-column label")
    for command in ("export data.qbc", "export data.qbc --history", "predict data.qbc data.csv"):
        run(f"{command} -o plain.csv --force")
        run(f"{command} -o marked.csv --force --bom")
        assert Path("marked.csv").read_bytes() == b"\xef\xbb\xbf" + Path("plain.csv").read_bytes()
    run("export data.qbc -o out.json --bom", fails="--bom")


def test_a_cell_may_equal_the_name_of_its_column(save, read):
    found = read(
        save("Town,Remark\nUlm,The bridge is closed today\nRome,Remark\nGraz,No water yet\n")
    )
    assert (found.names, len(found.rows)) == (["Town", "Remark"], 3)
    assert not read(save("Fix it,comment\nWhy not,question\nNice,comment\nGood,comment\n")).header


def test_a_doubtful_header_gets_a_notice(save, read):
    assert "--no-header" in read(save("Play jazz,music\nWake me,alarm\nIs it wet,sky\n")).notices
    assert not read(save("text,label\nWake me,alarm\nIs it wet,sky\n")).notices


@pytest.mark.parametrize(
    "extra",
    [
        'Age,Why?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n',
        ",Open-Ended Response\n",
        "Duration (in seconds),Why?\n",
        'Duration (in seconds),Why?\n{"ImportId":"a"},\n',
    ],
)
def test_a_survey_has_several_header_rows(save, read, extra):
    path = save(f"Age,Q1\n{extra}31,slow\n45,dear\n")
    found = read(path)
    assert (found.names, found.rows) == (["Age", "Q1"], [["31", "slow"], ["45", "dear"]])
    assert "--header-rows" in found.notices
    assert len(read(path, header_rows=1).rows) == 2 + extra.count("\n")


def test_a_row_of_units_gets_a_notice_whose_option_skips_it(save, read):
    rows = "".join(f"{n},1{n}\n" for n in range(30))
    path = save(f"mass,height\nkg,cm\n{rows}")
    assert "--header-rows 2" in read(path).notices
    assert read(path, header_rows=2).rows[0] == ["0", "10"]
    assert not read(save(f"mass,height\n{rows}")).notices
    for options in ({"header_rows": -1}, {"header_rows": 2, "header": False}):
        with pytest.raises(QbcError, match="--header-rows"):
            read(path, **options)


@pytest.mark.parametrize("name", ["x.json", "x.jsonl"])
def test_json_lists_may_have_a_header(save, read, name):
    def saved(rows):
        return save("\n".join(map(json.dumps, rows)) if "l" in name else json.dumps(rows), name)

    rows = [["Play jazz", "music"], ["Wake me", None]]
    found = read(saved([["text", "label"], *rows]))
    assert (found.names, found.rows) == (["text", "label"], rows)
    assert read(saved(rows)).rows == rows
    assert read(saved(rows), header=True).names == rows[0]


@pytest.mark.parametrize("mark", ["\t", ",", " "])
def test_row_names_from_r_get_a_column(save, read, mark):
    text = '"text"|"label"\n"1"|"so \\"late\\""|"a"\n"2"|"too dear"|NA\n'.replace("|", mark)
    found = read(save(text, "table.txt"))
    assert found.names == ["column_1", "text", "label"]
    assert found.rows == [["1", 'so "late"', "a"], ["2", "too dear", "NA"]]


def test_a_delimiter_that_ends_each_row_is_no_sign_of_row_names(save, read):
    assert read(save("id,text\n1,a,\n2,b,\n")).names == ["id", "text"]


def test_a_long_delimiter_may_stand_inside_quotes(save, read):
    assert read(save('id::text\n1::"a::b\nc"\n'), delimiter="::").rows == [["1", "a::b\nc"]]


@pytest.mark.parametrize(("top", "left"), [(0, 0), (2, 1)])
def test_a_merged_cell_counts_for_each_of_its_rows(save, read, top, left):
    with xlsxwriter.Workbook("x.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(top, left, ["text", "one", "two", "three"])
        sheet.write(top, left + 1, "label")
        sheet.merge_range(top + 1, left + 1, top + 2, left + 1, "a")
    found = read("x.xlsx")
    assert found.rows == [["one", "a"], ["two", "a"], ["three", None]]
    assert "merged" in found.notices


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("x.txt", '<?xml version="1.0"?><a><b/></a>\n', "XML"),
        ("x.xls", "<table><tr><td>a</td></tr></table>\n", "HTML"),
        ("x.bib", "@article{a,\n title={Sleep},\n}\n", "BibTeX"),
        ("train", "__label__a so late\n__label__b too dear\n", "fastText"),
    ],
)
def test_other_formats_are_refused_by_name(save, read, name, text, format):
    with pytest.raises(QbcError, match=f"looks like {format}.*--format lines"):
        read(save(text, name))
    assert read(name, format="lines").rows[0] == [text.partition("\n")[0]]


def test_a_picture_is_refused_and_lines_with_markup_are_not(save, read):
    with pytest.raises(QbcError, match="one image; give the folder"):
        read(save(b"\xff\xd8\xff\xe0\0\x10JFIF\0" + bytes(range(256)), "x.jpg"))
    assert len(read(save("<p>so late</p>\n<p>too dear</p>\n", "x.txt")).rows) == 2
    with pytest.raises(QbcError, match="--format lines"):
        read(save('["todo"] buy ink\n', "x.txt"))


@pytest.mark.parametrize(
    "row",
    [
        "1,2,'a b' % it's a note, really",
        "1,2,'a b',{5}",
        "1 2\t'a b' {0.5}",
        "{0 1, 1 2}, {3} % sparse",
        "1, 2, a b",
    ],
)
def test_arff_by_the_rules_of_weka(save, read, row):
    head = "@attribute x real % {cm}\n@attribute y real\n@attribute c {'a b' z} % or }\n@data\n"
    assert read(save(head + row, "x.arff")).rows == [["1", "2", "a b"]]


def test_rare_parquet_types_come_back(save, run, exported):
    never = dt.datetime(9999, 12, 31, 23, 59, 59, tzinfo=dt.UTC)
    size = pd.Categorical(["large", "small"], ["small", "medium", "large"], ordered=True)
    table = pa.table(
        {
            "text": ["so late", "too dear"],
            "size": size,
            "until": pa.array([never, None], pa.timestamp("us", "Europe/Berlin")),
            "half": pa.array([0.1, None]).cast(pa.float16()),
            "single": pa.array([0.1, float("inf")], pa.float32()),
            "exact": pa.array([Decimal(0), Decimal("1E-18")], pa.decimal128(38, 18)),
        }
    )
    pq.write_table(table, "data.parquet")
    run("init data.parquet --classes a,b")
    run("export data.qbc -o out.parquet")
    assert (
        pq.read_table("out.parquet")
        .select(table.column_names)
        .equals(pq.read_table("data.parquet"))
    )
    assert list(pd.read_parquet("out.parquet", columns=["size"])["size"].cat.categories) == list(
        size.categories
    )
    first, second = exported()
    assert [first[name] for name in ("half", "single", "exact")] == ["0.1", "0.1", "0"]
    assert second["exact"] == "0.000000000000000001"


@pytest.mark.parametrize("stem", [b"~t", b"caf\xe9"])
def test_odd_file_names(save, run, stem):
    if not stem.isascii() and sys.platform != "linux":
        pytest.skip("this system takes only Unicode names")
    name = os.fsdecode(stem)
    save("text\nso late\ntoo dear\n", f"{name}.csv")
    run(f"init ./{name}.csv --classes a,b")
    run(f"export ./{name}.qbc -o {name}.tsv")
    assert "too dear" in Path(f"{name}.tsv").read_text()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.jsonl", "".join(f'{{"text": "a", "k{n}": 1}}\n' for n in range(3000))),
        ("x.csv", "id,text\n" + "1,a\n" * 3000 + "1," * 3000 + "1\n"),
    ],
    ids=["keys", "cells"],
)
def test_a_small_file_does_not_become_a_huge_table(save, read, name, text):
    with pytest.raises(QbcError, match="nearly all blank"):
        read(save(text, name))


def test_packed_blank_lines_count_towards_the_limit(save, read, monkeypatch):
    monkeypatch.setattr(limits.EXPANSION, "free", 1_000_000)
    with pytest.raises(QbcError, match="when decompressed"):
        read(save(gzip.compress(b"text\na\n" + b"\n" * 100_000)))


def test_a_total_at_the_end_is_mentioned(save, read):
    assert "total" in read(save("name,price\nink,2\npen,3\nTotal:,5\n")).notices
    assert not read(save("name,price\nTotal,2\npen,3\n")).notices
