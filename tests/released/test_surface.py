"""Nothing that the release made public has gone, and the API page says what is public today."""

import re
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import pytest

import qbc_pruning
from qbc_labeling import Session, simulate
from tests.released.surface import PAGE, broken, described, exported, listed, surface

FIXTURE = Path(__file__).parents[1] / "fixtures" / "released" / "surface.txt"
RELEASED = FIXTURE.read_text(encoding="utf-8").splitlines()

# What the release took as **options, which no signature shows.
READING = {
    "format": "csv",
    "encoding": "utf-8",
    "delimiter": ",",
    "header": True,
    "skip_rows": 0,
    "quoting": True,
    "line_end": "lf",
    "sheet": None,
    "unguard": True,
}
IMPORTING = READING | {
    "classes": ["no", "yes"],
    "classes_file": None,
    "label_column": "label",
    "id_column": "id",
    "text_column": (),
    "show_column": (),
    "ignore": (),
    "kinds": {"size": "number"},
    "decimal": ".",
    "gaps": ["?"],
    "date_format": None,
    "seed": 1,
    "embed": False,
    "embed_model": None,
}
EXPORTING = {
    "predictions": True,
    "min_confidence": 0,
    "labelled": True,
    "flagged": False,
    "notes": True,
}


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("surface")):
        return surface(listed())


def test_all_that_was_released_is_still_there_and_on_the_page(today):
    assert broken(RELEASED, today) == []


def test_the_page_gives_each_name_as_the_code_has_it(today):
    assert [entry for entry in listed() if entry not in today] == []


def test_the_page_lists_every_exported_name_and_each_function_s_signature():
    entries = {
        entry.partition("(")[0]: entry for entry in listed() if "." not in entry.partition("(")[0]
    }
    assert entries.keys() == exported().keys()
    assert all(
        "(" in entries[name] or isinstance(value, type) for name, value in exported().items()
    )


def test_the_released_options_are_taken_and_on_the_page(tmp_path):
    source = tmp_path / "rows.csv"
    rows = (f"r{n},{n},{'yes' if n > 20 else 'no'}\n" for n in range(40))
    source.write_text("id,size,label\n" + "".join(rows))
    with Session.create(tmp_path / "s.qbc", source, **IMPORTING) as session:
        assert session.add(source, **READING, label_column="label", id_column="id").known == 40
        assert session.export(tmp_path / "out.csv", **EXPORTING) == 40
        with pytest.raises((TypeError, ValueError)):
            session.add(source, no_such_option=1)
    assert simulate(source, budget=10, seeds=1, random_order=False, **IMPORTING).seeds == [1]
    named = re.findall(r"`(\w+)`", PAGE.read_text(encoding="utf-8"))
    assert {*IMPORTING, *EXPORTING} <= {*named}


def test_the_loss_of_any_line_is_noticed():
    for at, line in enumerate(RELEASED):
        assert broken([line], RELEASED[:at] + RELEASED[at + 1 :]) == [line]


def test_a_change_in_the_code_is_noticed(monkeypatch):
    lines = [line for line in RELEASED if line.startswith(("prune(", "accuracy."))]
    whole = {"accuracy": SimpleNamespace(estimate=0, low=0, high=0)}
    assert broken(lines, [*described(lines, whole)]) == []
    monkeypatch.setattr(qbc_pruning, "prune", lambda committee, X: None)
    del whole["accuracy"].low
    lost = broken(lines, [*described(lines, whole)])
    assert {line.partition("(")[0] for line in lost} == {"prune", "accuracy.low"}


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ("f(a, b=1, *, c=2, **more)", False),
        ("f(a=0, b=1, c=2, d=3, *, e=4, **options)", False),
        ("f(z, b=1, *, c=2, **options)", True),
        ("f(a, b=1, **options)", True),
        ("f(a, new=0, b=1, *, c=2, **options)", True),
        ("f(a, *, b=1, c=2, **options)", True),
        ("f(a, /, b=1, *, c=2, **options)", True),
        ("f(a, b=0, *, c=2, **options)", True),
        ("f(a, b=1, *, c, **options)", True),
        ("f(a, b=1, *, c=2, needed, **options)", True),
        ("f(a, b=1, *, c=2)", True),
        ("f", True),
    ],
)
def test_a_signature_may_only_grow(now, breaks):
    assert bool(broken(["f(a, b=1, *, c=2, **options)"], [now])) == breaks
