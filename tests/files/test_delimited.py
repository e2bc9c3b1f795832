import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_plugin.errors import QbcError
from qbc_storage.files import MoreColumns, limits, open_source, streams

TABLE = [["1", "café", "2.5"], ["2", "NA", "007"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_every_dialect_gives_the_same_table(save, read, encoding, delimiter, end):
    text = "".join(delimiter.join(row) + end for row in [["id", "name", "size"], *TABLE])
    found = read(save(text, encoding=encoding))
    assert (found.names, found.rows) == (["id", "name", "size"], TABLE)


@pytest.mark.parametrize("text", ["naïve 😀 \x1b[0m ¤¤¤§§§", "很好", "Ã©", "ok"])
def test_valid_utf8_is_never_taken_for_anything_else(save, read, text):
    assert read(save(f"text\n{text}\n")).rows == [[text]]


def test_another_encoding_is_named_by_an_option(save, read):
    path = save("text\nпривет\n", encoding="cp1251")
    assert "--encoding" in read(path).notices
    assert read(path, encoding="cp1251").rows == [["привет"]]
    with pytest.raises(QbcError, match="--encoding"):
        read(path, encoding="utf-8")
    with pytest.raises(QbcError, match="not an encoding"):
        read(path, encoding="klingon")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("size", range(100, 104))
def test_a_sample_that_ends_in_mid_character_does_no_harm(save, read, monkeypatch, encoding, size):
    monkeypatch.setattr(streams, "_SAMPLE_BYTES", size)
    assert read(save("text\n" + "很好用\n" * 50, encoding=encoding)).rows == [["很好用"]] * 50


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('id;text\n007;"Big" deal\n', [["007", '"Big" deal']]),
        ('id,text\n1,"open\n2,plain\n3,shut"\n4,x\n', [["1", "open\n2,plain\n3,shut"], ["4", "x"]]),
        ('id,text\n1,"open\n2,plain\n3,"a, b"\n', [["1", '"open'], ["2", "plain"], ["3", "a, b"]]),
        ('id\ttext\n1\t"open\n2\t"Big" deal\n3\tshut"\n',
         [["1", '"open'], ["2", '"Big" deal'], ["3", 'shut"']]),
        ('id,text\n1,5" nail\n2,"say ""hi"", ok"\n', [["1", '5" nail'], ["2", 'say "hi", ok']]),
        ('id,text\n1,"say \\"hi\\", ok"\n', [["1", 'say "hi", ok']]),
        ('id,text\n1,"a, "b" c"\n', [["1", 'a, "b" c']]),
        ('id, text\n1, "a, b"\n', [["1", "a, b"]]),
        ('id, text, n\n1, "a,\nb", "c"\n2, d, e\n', [["1", "a,\nb", "c"], ["2", " d", " e"]]),
        ('id, text\n1, "a\\""b"", c"\n', [["1", 'a\\"b", c']]),
        ("id,text\r\n1,a\rb\r\n2,c\r\n", [["1", "a\rb"], ["2", "c"]]),
        ("id,text\n1,a\x0bb\x00\u2028c\n", [["1", "a\x0bb\x00\u2028c"]]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [["1,5", "2,5"], ["3,5", "4,5"]]),
        ("a b c\n 1.5  2 x\n10.5 20 y\n", [["1.5", "2", "x"], ["10.5", "20", "y"]]),
        ("sep=;\na;b\n1;2\n", [["1", "2"]]),
        ("text\nHello, world\nYes, no, maybe\nFine\n",
         [["Hello, world"], ["Yes, no, maybe"], ["Fine"]]),
        ("text\nHello, world\nBye, now\n", [["Hello, world"], ["Bye, now"]]),
        ('text\n"a,b"\n"c,d"\n', [["a,b"], ["c,d"]]),
        ("text\nx;y\nplain\nmore\n", [["x;y"], ["plain"], ["more"]]),
        ("price\n1,5\n2,25\n", [["1,5"], ["2,25"]]),
        ("text,tags\none,a;b\ntwo,c;d\n", [["one", "a;b"], ["two", "c;d"]]),
        ("text,label\none,\ntwo,\n", [["one", ""], ["two", ""]]),
        ("text,label\none\ntwo\nthree,x\n", [["one", ""], ["two", ""], ["three", "x"]]),
        (",text\n0,one\n1,two\n", [["0", "one"], ["1", "two"]]),
        ("0,1\n5,a\n7,b\n", [["5", "a"], ["7", "b"]]),
        ("name,2020,2021\nAda,5,6\nBob,7,8\n", [["Ada", "5", "6"], ["Bob", "7", "8"]]),
    ],
)  # fmt: skip
def test_cells_come_as_typed(save, read, text, rows):
    assert read(save(text)).rows == rows


@pytest.mark.parametrize(
    "above",
    ["Sales 2024\n", "Sales, by shop\n\n", "Sales,,\n,,\n", "# made, by, a, tool\n", "\n\n"],
)
def test_title_rows_are_skipped_and_mentioned(save, read, above):
    found = read(save(above + "id,name,size\n1,a,2\n2,b,3\n"))
    assert (found.names, len(found.rows)) == (["id", "name", "size"], 2)
    assert ("title row" in found.notices) == bool(above.strip())


@pytest.mark.parametrize("text", ["1,2.5,x\n2,3.5,y\n", "ham\tSee you\nspam\tWin\nham\tOk\n"])
def test_a_first_row_like_the_others_is_data(save, read, text):
    found = read(save(text, "data"))
    assert found.names[:2] == ["column_1", "column_2"]
    assert len(found.rows) == text.count("\n")


def test_a_file_that_never_quotes_keeps_the_marks_around_a_whole_cell(save, read):
    texts = ['"Big" deal', *['"a whole quotation"'] * 8, *["plain"] * 200]
    found = read(save("".join(f"ham\t{text}\n" for text in texts), "messages"))
    assert [row[1] for row in found.rows] == texts


def test_each_guess_has_an_override(save, read):
    path = save('note\nx y\n"1" 2\n')
    found = read(path, delimiter="space", skip_rows=1, header=False, quoting=False)
    assert found.rows == [["x", "y"], ['"1"', "2"]]
    assert read(save("1,2\n3,4\n"), header=True).names == ["1", "2"]
    assert read(save("a,b\n1,2\n"), format="lines").rows == [["a,b"], ["1,2"]]
    assert read(save("a\rb\r"), line_end="lf", header=False).rows == [["a\rb"]]


def test_plain_lines_keep_their_commas_quotes_and_first_line(save, read):
    lines = ['"Hello"', "Well, yes", "No, not that", "Fine, thanks"]
    found = read(save("\n".join(lines), "notes.txt"))
    assert (found.names, found.rows) == (["text"], [[line] for line in lines])


def test_odd_rows_are_kept_or_mentioned(save, read):
    found = read(save("a,b\n1,2\n\n3\n4,5,6\n7,8,\n9,0\n"))
    assert [row[0] for row in found.rows] == ["1", "3", "4", "7", "9"]
    assert found.rows[2] == ["4", "5", "6"]
    for words in (
        "1 row with nothing",
        "too few cells, first row 2",
        "too many cells, first row 3",
    ):
        assert words in found.notices


def test_blank_and_repeated_names_get_their_own(save, read):
    assert read(save("a,a,,a_2\n1,2,3,4\n")).names == ["a", "a_3", "column_3", "a_2"]


def test_a_late_wide_row_asks_for_a_second_pass(save, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 20)
    source = open_source(save("a,b\n" + "1,2\n" * 50 + "1,2,3\n"))
    with pytest.raises(MoreColumns):
        list(source.batches())
    assert [row for batch in source.batches() for row in batch][-2:] == [
        ["1", "2", ""],
        ["1", "2", "3"],
    ]


CELLS = st.text(st.sampled_from("ab1 ,;\t\"'\\\n\r=é很"), max_size=8)


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([30, 1000]),
)
def test_whatever_the_csv_module_writes_comes_back(
    tmp_path_factory, read, rows, delimiter, quoting, block
):
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([["n", "x", "y"], *rows])
    path = tmp_path_factory.getbasetemp() / "property.csv"
    path.write_bytes(text.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_CHARACTERS", block)
        assert read(path).rows == rows


def test_gzip_is_known_by_its_content(save, read):
    packed = gzip.compress(b"a,b\n1,2\n")
    assert read(save(packed)).rows == [["1", "2"]]
    with pytest.raises(QbcError, match="incomplete gzip"):
        read(save(packed[:-9]))


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("COLUMNS", b"a," * 200 + b"a\n", "columns"),
        ("LINE", b"a" * 600_000, "a line of over"),
        ("EXPANSION", gzip.compress(b"a\n" * 3_000_000), "when decompressed"),
    ],
    ids=["columns", "line", "expansion"],
)
def test_limits_are_enforced(save, read, monkeypatch, limit, content, message):
    monkeypatch.setattr(getattr(limits, limit), "most", 100)
    monkeypatch.setattr(limits.EXPANSION, "free", 100)
    with pytest.raises(QbcError, match=message):
        read(save(content))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_oddities_far_into_a_plain_file_are_still_found(save, read, monkeypatch, end):
    monkeypatch.setattr(streams, "BLOCK_CHARACTERS", 20)
    plain = ["1,2"] * 30
    lines = ["a,b", *plain, " ,", *plain, "a,b", *plain, "x\\n,y", *plain, "3", *plain]
    found = read(save(end.join(lines)))
    assert [row for row in found.rows if row != ["1", "2"]] == [
        ["a", "b"],
        ["x\\n", "y"],
        ["3", ""],
    ]
    for words in ("1 row with nothing", "header comes again", "too few cells, first row 123"):
        assert words in found.notices


def test_a_lone_column_with_an_unusual_name_gets_a_notice(save, read):
    assert "--no-header" in read(save("apple\nbanana\n")).notices
    assert not read(save("text\nbanana\n")).notices
