import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_labeling import Session, simulate
from qbc_labeling.simulation.cases import split
from qbc_labeling.simulation.results import Run, Simulation
from qbc_plugin import vote_entropy_sampling
from qbc_plugin.errors import QbcError
from qbc_tui.cli import main
from qbc_tui.cli.simulate import _verdicts
from tests.estimates.helpers import blobs

SMALL = {"budget": 20, "seeds": 1}


def made_up(ours, random):
    curves = [("ours", ours), ("random", random)]
    runs = [Run(name, n, c, c, [], []) for name, rows in curves for n, c in enumerate(rows)]
    return Simulation([10, 20, 30, 40], runs)


@pytest.fixture
def file(tmp_path):
    blobs().to_csv(tmp_path / "blobs.csv", index=False)
    return str(tmp_path / "blobs.csv")


@given(st.lists(st.integers(0, 30), max_size=80), st.integers(0, 99))
def test_copies_never_stand_on_both_sides(repeats, seed):
    originals = np.array([*range(6), *repeats])
    pool, test = split(originals, 1000, seed)
    assert sorted([*pool, *test]) == list(range(len(originals)))
    assert len(test)
    assert not set(originals[pool]) & set(originals[test])


def test_labels_saved_and_lost_in_a_worked_example():
    fast, slow = [[0.6, 0.7, 0.9, 0.9]], [[0.5, 0.6, 0.7, 0.8]]
    found = made_up(fast, slow).comparisons()["ours"]
    assert found == pytest.approx((0.125, None, None, 0.8, 25, 40, 15))
    assert made_up(slow, fast).comparisons()["ours"].labels_saved == -15


def test_a_shared_plateau_saves_nothing():
    level = [[0.5, 1, 1, 1]]
    assert made_up(level, level).comparisons()["ours"].labels_saved == 0


def test_a_saving_is_stated_as_fact_only_where_the_seeds_agree():
    fast, slow = [0.6, 0.7, 0.9, 0.9], [0.5, 0.6, 0.7, 0.8]
    nearly = [fast[0] + 0.004, *fast[1:]]
    assert "saved 15 labels: on smoothed curves" in _verdicts(made_up([fast, nearly], [slow] * 2))
    tied = _verdicts(made_up([fast] * 2, [slow] * 2))
    assert "there is no interval" in tied
    assert "may be chance" in tied
    assert "lost 15 labels, which may be chance" in _verdicts(made_up([slow], [fast]))
    assert "may be chance" in _verdicts(made_up([fast, fast, slow], [slow, slow, fast]))
    assert "too flat" in _verdicts(made_up([[0.3] * 4], [[0.4] * 4]))


def test_the_gain_is_paired_by_seed():
    random = np.array([[0.2] * 4, [0.5] * 4, [0.8] * 4])
    ours = random + np.array([[0.01], [0.02], [0.03]])
    found = made_up(ours.tolist(), random.tolist()).comparisons()["ours"]
    assert found[:3] == pytest.approx((0.02, -0.00484, 0.04484), abs=1e-5)


def test_it_is_repeatable_and_reports_progress():
    shares = []
    first = simulate(blobs(), "label", budget=25, seeds=2, progress=shares.append)
    assert first.labels == [10, 20, 25]
    assert first.strategies == ["logistic_disagreement", "random"]
    assert shares == [n / 12 for n in range(1, 13)]
    assert first.curve_score() > 0.75
    assert all(len(set(run.asked)) == 25 for run in first.runs)
    assert first.runs[0].asked != first.runs[2].asked
    alone = simulate(blobs(), "label", budget=25, seeds=1, seed=1, random_order=False)
    assert alone.runs == [first.runs[2]]


def test_held_out_labels_never_reach_the_loop():
    frame = blobs()
    _, test = split(np.arange(len(frame)), 3000, 0)
    changed = frame.copy()
    changed.loc[test, "label"] = "class 0"
    options = SMALL | {"random_order": False, "classes": sorted(set(frame["label"]))}
    (plain,), (other,) = (simulate(each, "label", **options).runs for each in (frame, changed))
    assert (plain.asked, plain.estimates) == (other.asked, other.estimates)
    assert not set(plain.asked) & set(test)
    assert other.accuracy[-1] < 0.6 < plain.accuracy[-1]


def test_the_saved_session_is_the_first_run(tmp_path):
    frame = blobs()
    result = simulate(frame, "label", **SMALL, session=tmp_path / "run.qbc", random_order=False)
    held_out = frame.iloc[split(np.arange(len(frame)), 3000, 0)[1]]
    with Session.open(tmp_path / "run.qbc") as session:
        status = session.status()
        assert (status.items, status.labelled, status.audited) == (100, 20, 2)
        assert status.accuracy == result.runs[0].estimates[-1]
        assert (session.predict(held_out) == held_out["label"]).mean() == result.curves()[0, -1]
        assert "label" not in session.next().values


def test_any_strategy_can_be_run():
    strategies = [vote_entropy_sampling, "ambiguity"]
    result = simulate(blobs(), "label", **SMALL, strategy=strategies, committee="trees")
    assert list(result.comparisons()) == ["vote_entropy_sampling", "ambiguity"]


def test_blank_labels_are_left_out_and_a_small_pool_caps_the_budget():
    frame = pd.concat([blobs(18)] * 2 + [blobs(5, seed=1).assign(label=None)])
    with pytest.warns(UserWarning, match="left out: 5|only 12 items") as caught:
        result = simulate(frame, "label", seeds=1, random_order=False)
    assert len(caught) == 2
    assert result.labels == [10, 12]


def test_rounds_before_a_second_class_is_seen_guess_the_first():
    result = simulate(blobs(), "label", budget=1, seeds=1, random_order=False)
    assert result.runs[0].balanced_accuracy == pytest.approx([1 / 3])


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (blobs(), {"label_column": None}, "--label-column"),
        (blobs(), {"label_column": "lable"}, "did you mean 'label'"),
        (blobs().assign(label="same"), {}, "one class"),
        (blobs(4), {}, "at least 6"),
        (blobs(), {"budget": 0}, "--budget must be"),
        (blobs(), {"budget": None}, "--budget must be"),
        (blobs(), {"batch": 2.5}, "--batch must be"),
        (blobs(), {"seeds": 10**9}, "at most 1,000"),
        (blobs(), {"seed": -1}, "seed"),
        (blobs(), {"strategy": "luck"}, "no strategy 'luck'"),
        (blobs(), {"strategy": [lambda *_: 0, lambda *_: 1]}, "both called"),
        (blobs(), {"committee": "forest"}, "'mixed' or 'trees'"),
        (blobs(), {"jobs": 0}, "jobs"),
    ],
)
def test_mistakes_are_named(frame, options, message):
    with pytest.raises(QbcError, match=message):
        simulate(frame, **{"label_column": "label"} | SMALL | options)


@pytest.mark.parametrize("target", ["blobs.csv", "missing/run.qbc", "."])
def test_a_session_that_cannot_be_saved_is_refused_before_any_run(file, tmp_path, target):
    shares = []
    with pytest.raises(QbcError):
        simulate(file, "label", **SMALL, session=tmp_path / target, progress=shares.append)
    assert not shares


def test_not_even_force_saves_the_session_over_its_source(file):
    with pytest.raises(QbcError, match="being read"):
        simulate(file, "label", **SMALL, session=file, force=True)


def test_the_command_plots_and_gives_a_verdict(file, capsys):
    assert (
        main(["simulate", file, "--label-column", "label", "--budget", "20", "--seeds", "1"]) == 0
    )
    out = capsys.readouterr().out
    assert "● logistic_disagreement   x random" in out
    assert "one seed cannot tell" in out


def test_the_command_prints_json_alone_and_replaces_a_session_only_by_force(file, tmp_path, capsys):
    command = ["simulate", file, "--label-column", "label", "--budget", "12", "--seeds", "2"]
    command += ["--json", "--session", str(tmp_path / "run.qbc")]
    assert main(command) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["budget"], found["seeds"], found["labels"]) == (12, [0, 1], [10, 12])
    ours = found["strategies"]["logistic_disagreement"]
    assert ours["curve_score"] == pytest.approx(np.mean(ours["accuracy_by_seed"]))
    assert found["labels_saved"] == ours["against_random"]["labels_saved"]
    assert main(command) == 1
    assert "--force" in capsys.readouterr().err
    assert main([*command, "--force", "--seeds", "1", "--no-random-order"]) == 0
    assert json.loads(capsys.readouterr().out)["labels_saved"] is None
