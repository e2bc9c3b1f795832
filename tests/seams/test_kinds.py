"""What every kind of column must do."""

import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_labeling.columns import Column
from qbc_labeling.encoders.loading import load_newest
from qbc_labeling.intake.planning import plan_import
from qbc_labeling.kinds import KINDS, infer_column
from qbc_labeling.kinds.base import Hints
from qbc_labeling.kinds.text import Text
from qbc_labeling.learners.batches import layout
from qbc_labeling.model.featurizer import Featurizer
from qbc_labeling.model.parsing import CellParser
from qbc_labeling.model.space import FrameSpace
from qbc_labeling.settings import Settings
from tests.images.helpers import install_tiny_model, paint

EXAMPLES = {
    "number": ["1.5", "-20", "$3,000.25"],
    "category": ["red", "green", "blue"],
    "date": ["2024-01-05", "2023-06-17", "2021-11-30"],
    "text": ["the parcel came two days late", "please send the bill once more", "a b c d e f"],
    "image": ["red.png", "green.png", "blue.png"],
}
each_kind = pytest.mark.parametrize("name", KINDS)
any_cell = st.none() | st.text() | st.floats() | st.integers(-(2**63), 2**63) | st.lists(st.text())


@pytest.fixture(scope="module", autouse=True)
def files(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("files")), pytest.MonkeyPatch.context() as patch:
        install_tiny_model(patch, Path("tiny").absolute())
        for name in EXAMPLES["image"]:
            paint(Path(name), Path(name).stem, 0)
        yield


def parsed(name, cells):
    frame = pd.DataFrame({"c": pd.Series(cells, dtype=object)})
    return CellParser([Column("c", kind=name)]).transform(frame)


@each_kind
def test_it_is_recognised_and_described(name):
    plan = plan_import(pd.DataFrame({"c": [*EXAMPLES[name] * 3, ""]}))
    assert plan.columns[0].kind == name
    assert f"{KINDS[name].title}: c" in plan.describe()


@each_kind
@given(cells=st.lists(any_cell, min_size=1, max_size=4))
def test_when_asked_for_it_takes_any_cells(name, cells):
    column, _ = infer_column("c", cells, Hints(kind=name))
    assert column.kind == name
    assert len(parsed(name, cells)) == len([KINDS[name].key(cell, column) for cell in cells])


@each_kind
def test_a_column_is_parsed_as_its_cells_are_and_a_blank_is_a_gap(name):
    kind, cells = KINDS[name], EXAMPLES[name]
    one_by_one = [*map(kind.parser(Column("c", kind=name)), cells), kind.gap, kind.gap]
    np.testing.assert_equal(parsed(name, [*cells, "", None])["c"].tolist(), one_by_one)


@each_kind
def test_cells_that_differ_have_different_keys_and_features(name):
    column, cells = Column("c", kind=name), EXAMPLES[name]
    keys = [KINDS[name].key(cell, column) for cell in cells]
    assert keys == [KINDS[name].key(f" {cell} ", column) for cell in cells]
    frame = parsed(name, cells * 2)
    encoders = [str(load_newest(each).encoder) for each in Settings("", (column,)).encoders]
    rows = layout(Featurizer([column], encoders).fit_transform(frame))
    assert len(np.unique(rows.round(4), axis=0)) == len(set(keys)) == len(cells)


def test_a_new_kind_needs_only_its_entry(monkeypatch):
    class Address(Text):
        name, title, turn = "address", "Addresses", 0

        def recognise(self, sample, hints):
            return super().recognise(sample, hints) if "@" in sample.values[0] else None

        def parser(self, column):
            return lambda cell: cell.partition("@")[2]

    monkeypatch.setitem(KINDS, "address", Address())
    table = pd.DataFrame({"from": ["ann@a.org", "bob@b.com"], "n": [3.5, 4.5]})
    plan = plan_import(table)
    assert plan.describe()[1:] == ["Numbers: n", "Addresses: from"]
    frame = CellParser(plan.columns).transform(table)
    assert frame["from"].tolist() == ["a.org", "b.com"]
    assert FrameSpace(plan.columns, frame).transform(frame).has(["ngrams", "blend"])


def test_the_kinds_load_without_numpy():
    code = "import sys, qbc_labeling.kinds; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(("source_type", "same"), [("float", True), ("double", False)])
def test_a_narrow_float_is_the_same_in_its_long_and_short_spellings(source_type, same):
    column = Column("size", kind="number", source_type=source_type)
    keys = {KINDS["number"].key(cell, column) for cell in (0.1, 0.10000000149011612)}
    assert (len(keys) == 1) == same


@pytest.mark.parametrize(("name", "noticed"), [("order date", True), ("salary", False)])
def test_day_numbers_read_as_amounts_get_a_notice(name, noticed):
    plan = plan_import(pd.DataFrame({name: ["45360", "45001", "45872"]}))
    assert any("day numbers" in notice for notice in plan.notices) == noticed
