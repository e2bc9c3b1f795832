"""What tells the classes apart, and leaks."""

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_reporting.analysis.signs import signs_and_leaks
from qbc_reporting.findings import Leak
from tests.reporting.helpers import CLASSES, clouds, findings

FRAME, TRUTH = clouds(120, apart=2)
CODES = np.searchsorted(CLASSES, TRUTH)


def found_in(tmp_path, frame, labels=TRUTH, **options):
    labelled = frame.assign(label=labels)
    with Session.create(tmp_path / "s.qbc", labelled, label_column="label", **options) as session:
        return signs_and_leaks(session.view)


def texts(truth):
    """Each class has its own word in half of its rows, among words that all share."""
    rng, shared = np.random.default_rng(0), [f"filler{letter}" for letter in "abcdefghijklmnop"]
    return pd.Series(
        " ".join([*rng.choice(shared, 6), f"{name}ish" * bool(rng.integers(2))]) for name in truth
    )


def test_each_class_gets_the_column_and_the_word_that_it_was_made_with(tmp_path):
    signs, leaks = found_in(tmp_path, FRAME.assign(text=texts(TRUTH)))
    assert leaks == []
    for name, column in zip(CLASSES, "wxy", strict=True):
        (own,) = (each for each in signs if each.name == name)
        assert own.words == (f"{name}ish",)
        assert (next(iter(own.columns)), own.columns[column][:4]) == (column, "high")
        assert "z" not in own.columns


def test_random_labels_get_none_even_in_a_sorted_file(tmp_path):
    frame = FRAME.assign(text=texts(TRUTH), flag=["on"] * 119 + ["off"])
    signs, leaks = found_in(tmp_path, frame, np.sort(TRUTH))
    assert [(each.words, each.columns) for each in signs] == [((), {})] * 3
    assert leaks == []


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (10 * CODES + FRAME.z, CLASSES),
        (np.array(["north", "south", "east"])[CODES], CLASSES),
        (FRAME.z.where(TRUTH != "bee"), ["bee"]),
        (10 * (TRUTH == "cat") + FRAME.z, []),  # as an honest measurement may
    ],
)
def test_a_column_that_gives_the_answer_away_is_a_leak(tmp_path, cells, classes):
    _, leaks = found_in(tmp_path, FRAME.assign(desk=cells))
    expected = [("desk", classes)] if classes else []
    assert [(leak.name, sorted(leak.classes)) for leak in leaks] == expected


def test_a_word_that_gives_a_tag_away_is_a_leak(tmp_path):
    frame = pd.DataFrame({"text": texts(TRUTH) + np.where(FRAME.z > 0.5, " escalated", "")})
    tags = TRUTH + np.where(FRAME.z > 0.5, ";urgent", "").astype(object)
    _, leaks = found_in(tmp_path, frame, tags, multi_label=True)
    assert leaks == [Leak("word", "escalated", ["urgent"])]


def test_a_leak_is_flagged_on_the_first_screen(tmp_path, report):
    frame = FRAME.assign(desk=10 * CODES + FRAME.z, label=TRUTH).head(70)
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        found, text = findings(session)
    assert "What to check: The column “desk” alone gives away the class." in text
    assert text.count("[leak?]") == 3
    assert found["leaks"][0]["name"] == "desk"
    assert "leak" not in str(report)
