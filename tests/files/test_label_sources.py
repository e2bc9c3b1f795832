"""Labels and classes as other tools write them, and the columns that come with them."""

import json

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.intake.planning import ImportOptions, plan_import
from qbc_labeling.kinds.date import as_days


def tickets(count, labelled):
    rng = np.random.default_rng(0)
    topics = np.array(["bill", "parcel"])[np.arange(count) % 2]
    return pd.DataFrame(
        {
            "text": [
                f"about my {topic} number {n} from last week" for n, topic in enumerate(topics)
            ],
            "size": rng.normal(size=count).round(2),
            "shop": rng.choice(list("abcdefgh"), count),
            "topic": np.where(np.arange(count) < labelled, topics, ""),
        }
    )


@pytest.mark.parametrize(("count", "labelled"), [(6, 4), (60, 20), (6000, 5500)])
@pytest.mark.parametrize("blank", ["", "NA", "0"])
def test_a_column_filled_only_on_labelled_rows_is_left_out(run, count, labelled, blank):
    table = tickets(count, labelled)
    table["seconds"] = np.where(table.topic != "", (table.index / 7 + 1).astype(str), blank)
    table.loc[1, ["text", "size", "shop"]] = table.loc[3, ["text", "size", "shop"]]
    table.to_csv("data.csv", index=False)
    said = run("init data.csv --label-column topic")
    assert "filled only on labelled rows: 'seconds'" in said
    assert "1 repeating an earlier one" in said
    assert "told from" not in said
    with Session.open("data.qbc") as session:
        assert session.view.copies() == {1: 2, 3: 0}


def test_it_stays_if_asked_for_or_if_its_gaps_could_be_chance(run):
    table = tickets(40, 20)
    table["seconds"] = np.where(table.topic != "", table["size"], np.nan)
    table["rare"] = np.where(table.index.isin([2, 5]), table["size"], np.nan)
    table.to_csv("data.csv", index=False)
    said = run("init data.csv --label-column topic --kind seconds=number")
    assert "Numbers: size, seconds, rare" in said
    assert "told from the others by 'seconds' alone" in said


@pytest.mark.parametrize(
    ("done", "waiting"),
    [
        ("checked", "new"),
        ("2", "1"),
        ("this one was read by the desk", "nobody has looked at it yet"),
    ],
)
def test_a_column_that_tells_the_labelled_rows_apart_gets_a_warning(run, done, waiting):
    table = tickets(60, 25)
    table["state"] = np.where(table.topic != "", done, waiting)
    table.to_csv("data.csv", index=False)
    assert "told from the others by 'state' alone" in run("init data.csv --label-column topic")


def test_an_unnamed_index_and_ids_with_a_point_are_no_features(save):
    table = tickets(30, 0).assign(id=np.arange(30) * 3 + 101.0)
    table[table["size"] > 0].to_parquet("data.parquet")
    table.to_csv("data.csv", index=False)
    for name in ("data.parquet", "data.csv"):
        assert learned(name) == ["text", "size", "shop"]


def learned(source, **options):
    return [
        c.name for c in plan_import(source, ImportOptions(**options)).columns if c.role == "feature"
    ]


@pytest.mark.parametrize(
    ("name", "numbers", "is_id"),
    [
        ("", [2, 5, 9, 14, 15, 40], True),
        ("", [9, 2, 40, 2.1, 15, 5], True),
        ("X", [2, 5, 9, 14, 15, 40], True),
        ("X", [9, 2, 40, 14, 15, 5], False),
        ("size", [2, 5, 9, 14, 15, 40], False),
        ("Respondent", range(1, 7), True),
        ("Ticket", range(501, 531), True),
        ("Kundennummer", [9, 2, 40, 14, 15, 5], True),
        ("season", range(1990, 2020), False),
    ],
)
def test_row_names_and_counters_are_no_features(save, name, numbers, is_id):
    rows = "".join(f'"{n}","the parcel {n} is late"\n' for n in numbers)
    assert learned(save(f'"{name}","text"\n{rows}')) == (["text"] if is_id else [name, "text"])


def test_a_labeling_tools_columns_are_left_out_when_every_row_is_labelled():
    table = tickets(12, 12).assign(
        lead_time=np.arange(12) * 1.5, created_at=["2024-03-01", "2024-03-02"] * 6
    )
    own = ["text", "size", "shop"]
    assert learned(table, label_column="topic") == [*own, "lead_time", "created_at"]
    for added in ("annotator", "total_annotations"):
        assert learned(table.assign(**{added: [1, 2] * 6}), label_column="topic") == own


@pytest.mark.parametrize("before", [2, 6000])
def test_a_label_may_be_nested_in_some_records(save, run, exported, before):
    cells = ["a", "b"] * (before // 2) + [{"choices": ["b"]}, {"choices": ["a", "b"]}]
    save(json.dumps([{"text": f"row {n} of it", "y": c} for n, c in enumerate(cells)]), "data.json")
    said = run("init data.json --label-column y")
    assert "part of the labels: 'y.choices'" in said
    assert "several tags" in said
    assert [row["qbc_label"] for row in exported()[-3:]] == ["b", "b", "a;b"]


def annotation(choice, cancelled=False):
    comment = {"type": "textarea", "value": {"text": ["hm"]}}
    result = [comment, {"type": "choices", "value": {"choices": [choice]}}]
    return {"id": 1, "result": result, "was_cancelled": cancelled}


@pytest.mark.parametrize("as_json_text", [False, True])
def test_annotations_give_their_classes(save, run, exported, as_json_text):
    cells = [
        [annotation("a")],
        [annotation("a"), annotation("b"), annotation("b")],
        [annotation("c", cancelled=True)],
        [],
        ["b"],
    ]
    cells = [json.dumps(cell) for cell in cells] if as_json_text else cells
    save(json.dumps([{"text": f"row {n}", "said": c} for n, c in enumerate(cells)]), "data.json")
    run("init data.json --label-column said")
    assert [row["qbc_label"] for row in exported()] == ["a", "b", "", "", "b"]


def test_records_without_a_class_are_refused(save, run):
    save(json.dumps([{"text": "Ann", "said": [{"start": 0, "label": "PERSON"}]}]), "data.json")
    run("init data.json --label-column said", fails="no class for the whole item")


@pytest.mark.parametrize(
    ("label", "words"), [("-1", "--gap -1"), ("a#b", "several tags"), ("C#", None)]
)
def test_doubtful_labels(save, run, label, words):
    save(f"text,label\none,a\ntwo,b\nthree,{label}\n")
    said = run("init data.csv --label-column label")
    assert words in said if words else "Warning" not in said


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ('["a", "b"]', {"a": "", "b": ""}),
        ('[{"id": 1, "text": "a"}, {"name": "b", "description": "bee"}]', {"a": "", "b": "bee"}),
        ('{"0": "a", "1": "b"}', {"a": "", "b": ""}),
        ('{"a": "ay", "b": 1}', {"a": "ay", "b": ""}),
        ('{"labels": ["a", "b"]}', {"a": "", "b": ""}),
        ("a - x:\na - y\twhy\nb: c - d\n", {"a - x": "", "a - y": "why", "b": "c - d"}),
    ],
)
def test_class_files(save, text, classes):
    plan = plan_import(save("text\none\ntwo\n"), ImportOptions(classes_file=save(text, "c.txt")))
    assert plan.declared == classes
    assert not plan.class_notices


def test_the_dash_rule_is_named(save, run):
    save("text\none\ntwo\n")
    save("Bill - late\nBill - wrong\n", "c.txt")
    run("init data.csv --classes-file c.txt", fails="' - '")
    save("Bill - late\nParcel - wet\n", "c.txt")
    assert "'Bill - late' is the class 'Bill'" in run("init data.csv --classes-file c.txt")


@pytest.mark.parametrize(
    "form",
    [
        "{}/Mar/24 3:10 PM",
        "{}/Mrz/24 15:10",
        "{}/Mär/24 3:10 nachm.",
        "{}. März 2024 15:10",
        "{} de marzo de 2024, 3:10 p. m.",
        "2024/03/{} 4:10:00 PM GMT+1",
        "2024-03-{} 15:10:00 UTC",
        "2024-03-{} 10:10:00.000 -0500",
        "March {}, 2024 at 3:10\u202fPM",
        "{}/Mar/2024:20:40:00 +0530",
        "Fri Mar {} 2024 16:10:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_dates_with_times_and_zones(form):
    (column,) = plan_import(pd.DataFrame({"at": [form.format(15), form.format(22)]})).columns
    assert column.kind == "date"
    assert as_days(form.format(15), column.date_format) == pytest.approx(
        as_days("2024-03-15T15:10"), abs=1e-6
    )


@pytest.mark.parametrize(
    "months",
    [
        "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "ene feb mar abr may jun jul ago sept oct nov dic",
        "gen feb mar apr mag giu lug ago set ott nov dic",
        "jan fev mar abr mai jun jul ago set out nov dez",
        "januari februari maart april mei juni juli augustus september oktober november december",
        "sty lut mar kwi maj cze lip sie wrz paź lis gru",
        "янв фев мар апр мая июн июл авг сен окт ноя дек",
    ],
)
def test_months_in_other_languages(months):
    cells = [f"05/{month}/24" for month in months.split()]
    (column,) = plan_import(pd.DataFrame({"at": cells})).columns
    found = [as_days(cell, column.date_format) for cell in cells]
    assert found == [as_days(f"2024-{month:02}-05") for month in range(1, 13)]
