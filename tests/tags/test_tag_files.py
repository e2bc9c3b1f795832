import json
import warnings

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_plugin import QbcError
from qbc_tui.cli import main
from tests.tags.helpers import FRAME, TRUTH, answer, labels, new_session

GIVEN = [["food", "sport"], ["sport"], [], None, ["food"]]
EXPECTED = {row: tags for row, tags in enumerate(GIVEN) if tags is not None}


def cells(joined):
    return [None if tags is None else joined(tags) or "none" for tags in GIVEN]


def imported(tmp_path, columns, suffix=".csv", **options):
    frame, path = FRAME[:5].assign(**columns), tmp_path / f"in{suffix}"
    writers = {
        ".csv": lambda: frame.to_csv(path, index=False),
        ".jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        ".parquet": lambda: frame.to_parquet(path),
    }
    writers[suffix]()
    options = {"label_column": [*columns], "multi_label": True} | options
    with Session.create(tmp_path / "s.qbc", path, force=True, **options) as session:
        return labels(session)


@pytest.mark.parametrize("mark", [";", ",", "|", "#", "; ", ", ", " | ", " #"])
def test_joined_cells(mark, tmp_path):
    assert imported(tmp_path, {"tags": cells(mark.join)}) == EXPECTED


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_lists(suffix, tmp_path):
    assert imported(tmp_path, {"tags": GIVEN}, suffix) == EXPECTED


@pytest.mark.parametrize(("no", "yes"), [(0, 1), (False, True), ("no", "Yes"), ("FALSCH", "WAHR")])
def test_a_column_for_each_tag(no, yes, tmp_path):
    columns = {
        tag: [None if tags is None else yes if tag in tags else no for tags in GIVEN]
        for tag in ("food", "sport", "unused")
    }
    assert imported(tmp_path, columns, label_column="food,sport,un*") == EXPECTED
    with Session.open(tmp_path / "s.qbc") as session:
        assert session.classes == [*columns]
        assert [*session.next().values] == ["text"]


@pytest.mark.parametrize(
    "printed",
    [
        lambda tags: str(np.array(tags)),
        lambda tags: str({*tags}),
        lambda tags: str(tuple(tags)),
        lambda tags: f"[{', '.join(tags)}]",
        lambda tags: f"{{{','.join(tags)}}}",
        lambda tags: json.dumps([{"name": tag} for tag in tags]),
        "\n".join,
    ],
)
def test_lists_as_other_programs_print_them(printed, tmp_path):
    assert imported(tmp_path, {"tags": cells(printed)}) == EXPECTED


def test_the_records_of_label_studio_and_prodigy(tmp_path):
    def annotations(tags):
        result = [{"type": "choices", "value": {"choices": tags}}] if tags else []
        return [] if tags is None else [{"result": result, "was_cancelled": False}]

    assert imported(tmp_path, {"annotations": [*map(annotations, GIVEN)]}, ".jsonl") == EXPECTED
    prodigy = {
        "accept": [["food"] if tags is None else tags for tags in GIVEN],
        "answer": ["ignore" if tags is None else "accept" for tags in GIVEN],
    }
    assert imported(tmp_path, prodigy, ".jsonl", label_column="accept") == EXPECTED
    with Session.open(tmp_path / "s.qbc") as session:
        assert [*session.next().values] == ["text"]


def test_names_in_several_columns_and_keys_for_the_commonest(tmp_path):
    columns = {"tag1": ["food", "sport", None, None, None], "tag2": ["sport", *[None] * 3, "food"]}
    assert imported(tmp_path, columns) == {0: GIVEN[0], 1: GIVEN[1], 4: GIVEN[4]}
    imported(tmp_path, {"tags": [";".join("abcdefghijkz"), "z", "z", "k", "k"]})
    with Session.open(tmp_path / "s.qbc") as session:
        assert "".join(c.name for c in session.class_details() if c.key) == "abcdefghkz"


@pytest.mark.parametrize("name", ["none", "x,y", "a#b", "[c]"])
def test_a_name_that_reads_as_something_else_survives_an_export(name, tmp_path):
    with new_session(tmp_path / "s.qbc", FRAME[:5], classes=[name]) as session:
        session.label(0, [name])
        session.export(tmp_path / "o.csv")
    with (
        warnings.catch_warnings(action="ignore"),
        new_session(tmp_path / "t.qbc", tmp_path / "o.csv", classes=[]) as again,
    ):
        assert labels(again) == {0: [name]}


def test_a_late_tag_is_filled_in_from_its_own_column(tmp_path):
    with new_session(tmp_path / "s.qbc", FRAME[:5], classes=["food"]) as session:
        for row in range(3):
            session.label(row, ["food"])
        session.add_class("late")
        table = FRAME[:3].assign(late=[1, 0, None])
        assert session.add(table, label_column="late", take_edits=True).labels == 2
        items = [session.browse.item(row) for row in range(3)]
        assert [(i.label, i.unknown) for i in items] == [
            (["food", "late"], ()), (["food"], ()), (["food"], ("late",)),
        ]  # fmt: skip
        assert [item.row for item in session.browse.nearest("late")] == [2]
        added = session.add(FRAME[3:4].assign(late=1), label_column="late")
        assert "no column for food, which counts as absent on 1 row" in added.warnings[0]


def test_hashtags_repeats_and_names_that_hold_a_mark(tmp_path):
    given = ["#a #b", "C#, a, A", "b;", "fees, late", "fees, late;a"]
    found = imported(tmp_path, {"tags": given}, classes=["a", "b", "C#", "fees, late"])
    assert [found[row] for row in range(5)] == [
        ["a", "b"], ["a", "C#"], ["b"], ["fees, late"], ["a", "fees, late"],
    ]  # fmt: skip


def test_what_is_ambiguous_gets_a_word(tmp_path, capsys):
    with pytest.warns(UserWarning, match="'b, c' hold a second separator"):
        imported(tmp_path, {"tags": ["a;b, c", "a", "a", "a", "a"]})
    with pytest.warns(UserWarning, match="On 1 row, some tags are 0 and others blank"):
        imported(tmp_path, {"a": [0, 1, 1, 0, 0], "b": [None, 0, 0, 1, 1]})
    with pytest.raises(QbcError, match="'b' holds '2'"):
        imported(tmp_path, {"a": [0, 1, 1, 0, 0], "b": [2, 0, 0, 1, 1]})
    with pytest.raises(QbcError, match="need --multi-label"):
        imported(tmp_path, {"a": [0] * 5, "b": [1] * 5}, multi_label=False)
    with pytest.warns(UserWarning, match="several tags.*--multi-label"):
        imported(tmp_path, {"tags": cells(";".join)}, multi_label=False)
    assert main(["init", str(tmp_path / "in.csv"), "--multi-label", "--label-column", "tags"]) == 0
    assert "on 1 row, count as unlabelled; if they mean no tags" in capsys.readouterr().err
    assert imported(tmp_path, {"tags": cells(";".join)}, blank_is_no_tags=True) == EXPECTED | {
        3: []
    }


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"])
@pytest.mark.parametrize("columns", [None, "qbc_tag_*"])
def test_an_export_comes_back_with_no_tags_and_unlabelled_apart(suffix, columns, tmp_path):
    out, odd = tmp_path / f"out.{suffix}", ["=a;b", "sport"]
    with new_session(tmp_path / "s.qbc", FRAME[:8], classes=["food", *odd]) as session:
        for row, tags in (given := EXPECTED | {5: odd}).items():
            session.label(row, tags)
        session.export(out, predictions=suffix != "csv", tag_columns=bool(columns))
        added = session.add(out)
        assert (added.rows, added.labels, added.warnings) == (0, 0, [])
    options = {"label_column": columns, "classes": ["food", *odd]}
    with new_session(tmp_path / "again.qbc", out, **options) as again:
        assert labels(again) == given


def test_tags_are_lists_where_the_format_has_them_and_joined_elsewhere(tmp_path):
    with new_session(tmp_path / "s.qbc", FRAME[:5]) as session:
        for row, tags in EXPECTED.items():
            session.label(row, tags)
        for name in ("o.csv", "o.json", "o.parquet"):
            session.export(tmp_path / name, tag_columns=True)
        assert session.to_frame().qbc_label.tolist() == GIVEN
        assert session.history_frame().qbc_class.tolist() == ["food;sport", "sport", "", "food"]
    table = pd.read_csv(tmp_path / "o.csv", dtype=str, keep_default_na=False)
    assert table.qbc_label.tolist() == ["food;sport", "sport", "", "", "food"]
    assert table.qbc_source.tolist() == ["human", "human", "human", "", "human"]
    assert table.qbc_tag_sport.tolist() == ["1", "1", "0", "", "0"]
    assert [row["qbc_label"] for row in json.loads((tmp_path / "o.json").read_text())] == GIVEN
    assert [*pd.read_parquet(tmp_path / "o.parquet").qbc_label[0]] == GIVEN[0]


def test_corrected_predictions_come_back_and_edited_columns_are_noticed(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        answer(session, 40)
        session.export(out := tmp_path / "o.csv", predictions=True, tag_columns=True)
        table = pd.read_csv(out, dtype=str, keep_default_na=False)
        first, second, third = table.query("qbc_source == 'model' and qbc_label == 'food'").index[
            :3
        ]
        table.loc[[first, second], "qbc_label"] = ["sport; food", ""]
        table.loc[third, "qbc_tag_urgent"] = "1"
        table.to_csv(out, index=False)
        added = session.add(out)
        assert added.labels == 2
        assert [labels(session)[row] for row in (first, second)] == [["food", "sport"], []]
        assert "On 3 rows, qbc_label and the tags' columns differ" in added.warnings[0]
        session.undo_add()
        assert session.add(out, label_column="qbc_tag_*").labels == 1
        assert labels(session)[third] == ["food", "urgent"]


def test_a_further_file_brings_its_tag_columns(tmp_path):
    table = FRAME[:12].assign(
        **{t: [int(t in row) for row in TRUTH[:12]] for t in ("food", "sport")}
    )
    options = {"classes": ["food", "sport"], "label_column": ["food", "sport"]}
    with new_session(tmp_path / "s.qbc", table[:8], **options) as session:
        assert session.add(table[8:]).labels == 4
        assert labels(session) == {n: [t for t in TRUTH[n] if t != "urgent"] for n in range(12)}


def test_one_class_has_no_tag_columns(tmp_path):
    with (
        Session.create(tmp_path / "s.qbc", FRAME[:5], classes=["a", "b"]) as session,
        pytest.raises(QbcError, match="leave out --tag-columns"),
    ):
        session.export(tmp_path / "o.csv", tag_columns=True)
