import io
import uuid

import numpy as np
import pandas as pd
import pytest

from qbc_labeling.columns import Column
from qbc_labeling.intake.planning import ImportOptions, plan_import
from qbc_labeling.model.parsing import CellParser
from qbc_plugin.errors import QbcError

NAN = float("nan")
WORDS = [f"some words about thing {n}" for n in range(30)]


def plan_of(columns, **options):
    return plan_import(pd.DataFrame(columns), ImportOptions(**options))


@pytest.mark.parametrize(
    ("cells", "kind", "parsed"),
    [
        (["1.5", "?", "NA", "", "-2e3"], "number", [1.5, NAN, NAN, NAN, -2000]),
        (["1,5", "1.234,25", "7"], "number", [1.5, 1234.25, 7]),
        (["$1,200.50", "(3)", "4%", "−１．５"], "number", [1200.5, -3, 4, -1.5]),
        (["1,5 zł", "#NV", "2 500,25 р.", "#WERT!", "7 kr"], "number", [1.5, NAN, 2500.25, NAN, 7]),
        (["ja", "#NV", "ja", "nein"], "category", ["ja", None, "ja", "nein"]),
        (["00202", "00043", "00202"], "number", [202, 43, 202]),
        (["1970-01-02", "1970-01-01T12:00:00Z", ""], "date", [1, 0.5, NAN]),
        (["13/01/1970", "01/02/1970"], "date", [12, 31]),
        (["01/13/1970", "1/2/1970 6:00 PM"], "date", [12, 1.75]),
        (["NA", "US", "?", "NA"], "category", ["NA", "US", None, "NA"]),
        (["Oslo", " oslo ", "2", "2.0"], "category", ["oslo", "oslo", "2", "2"]),
        (["NA", "this is a longer text, with many more words in it", ""], "text", None),
        (["电池很耐用很好", "表带一周就坏了"], "text", None),
    ],
)
def test_a_column_is_understood(cells, kind, parsed):
    plan = plan_of({"x": cells})
    assert plan.columns[0].kind == kind
    found = CellParser(plan.columns).transform(cells)["x"].tolist()
    assert found == pytest.approx(parsed or cells, nan_ok=True)


def test_ambiguous_cells_get_a_notice_and_an_option():
    columns = {"n": ["1,234", "2,500"], "day": ["01/02/1970", "03/02/1970"]}
    notices = " ".join(plan_of(columns).notices)
    assert "read as 1234; --decimal" in notices
    assert "--date-format %m/%d/%Y" in notices
    plan = plan_of(columns, decimal=",", date_format="%m/%d/%Y", gaps="2,500")
    parsed = CellParser(plan.columns).transform(columns)
    np.testing.assert_equal(parsed.to_numpy(), [[1.234, 1], [NAN, 60]])


def test_a_spreadsheets_day_numbers_get_a_notice_under_a_dates_name():
    assert "day numbers" in " ".join(plan_of({"day": [45461, 45589, 45368]}).notices)
    assert not plan_of({"salary": [45461, 45589, 45368]}).notices


def test_one_column_settles_the_decimal_mark_of_another():
    plan = plan_of({"price": ["1,5", "2,25"], "count": ["1.717", "2.000"]})
    assert [column.decimal for column in plan.columns] == [",", ","]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("id", [n * 7 % 31 for n in range(30)], "id"),
        ("orderId", [*map(str, range(500, 529)), "Total"], "id"),
        ("n", range(1, 31), "id"),
        ("ref", [str(uuid.UUID(int=n << 90)) for n in range(30)], "id"),
        ("site", ["a"] * 30, "constant"),
        ("remark", [""] * 30, "empty"),
        ("qbc_confidence", np.linspace(0, 1, 30), "export"),
        ("weight", [100_000 + n * n * 37 for n in range(30)], None),
        ("shop_id", [1, 2, 3] * 10, None),
        ("price index", [100 + n * 3 for n in range(30)], None),
        ("humid", np.linspace(0, 1, 30), None),
        ("year", range(1990, 2020), None),
        ("present", ["x", ""] * 15, None),
        ("surname", [f"Name{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(30)], None),
    ],
)
def test_ids_and_constants_are_left_out_but_features_are_not(name, cells, reason):
    plan = plan_of({"text": WORDS, name: cells})
    assert plan.columns[1].left_out == reason
    assert (plan.columns[1].role == "feature") == (reason is None)
    assert (name in " ".join(plan.notices)) == (reason not in (None, "export"))


def test_options_outrank_the_guesses():
    columns = {"id": range(30), "a,b": WORDS, "c": WORDS, "d": WORDS, "e": WORDS}
    plan = plan_of(columns, kinds={"id": "category"}, ignore=["a,b", "C,d"], show_column="e")
    assert [column.role for column in plan.columns] == ["feature", *["ignore"] * 3, "show"]
    assert plan.columns[0].kind == "category"


@pytest.mark.parametrize(
    ("name", "values", "options", "warned"),
    [
        ("label", ["x", "y"], {}, True),
        ("v1", ["Ham", "spam"], {"classes": "ham,spam"}, True),
        ("label", ["x", "y"], {"ignore": "label"}, False),
        ("smoker", ["0", "1"], {"classes": "0,1"}, False),
        ("colour", ["x", "y"], {}, False),
    ],
)
def test_a_column_that_looks_like_the_answer_gets_a_warning(name, values, options, warned):
    plan = plan_of({name: values * 15, "text": WORDS}, **options)
    assert any("looks like the answer" in str(warning) for warning in plan.warnings) == warned


def test_rows_typed_by_pandas_parse_as_their_strings_do(save):
    text = "n,c,b,day,t\n1.5,1,TRUE,2024-01-02,some text\n?,,FALSE,,\n3,02,TRUE,2024-01-03,7\n"
    plan = plan_import(save(text), ImportOptions(kinds={"c": "category", "t": "text"}))
    parser = CellParser(plan.columns)
    typed = pd.read_csv(io.StringIO(text), parse_dates=["day"])
    expected = parser.transform(pd.DataFrame(plan.sample, columns=plan.source.names))
    for rows in (typed, typed.convert_dtypes(), typed.iloc[:, ::-1], typed.to_dict("records")):
        pd.testing.assert_frame_equal(parser.transform(rows), expected)


def test_the_parser_reads_nested_records_and_names_what_is_missing():
    parser = CellParser([Column("meta.title", path=("meta", "title")), Column("x", "ignore")])
    assert parser.transform([{"meta": {"title": "a"}}, {}])["meta.title"].tolist() == ["a", ""]
    with pytest.raises(QbcError, match=r"'meta\.title'"):
        parser.transform(pd.DataFrame({"title": ["a"]}))
