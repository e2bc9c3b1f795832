"""What a guarantee costs beside an oracle and a peer, and how often it is false."""

import tempfile
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import beta, binom

from benchmarks import peers
from benchmarks.common import parser, path_of, print_table, read
from benchmarks.fixed_learner import FixedLearner
from qbc_labeling.goals import chosen_goal
from qbc_labeling.intake.planning import ImportOptions, plan_import
from qbc_labeling.parallel import parallel_map
from qbc_labeling.simulation.cases import make_cases
from qbc_labeling.simulation.finishing import answer_until_reached, wrong_rows
from qbc_labeling.simulation.replay import replaying

SETS = [
    "pendigits", "sms-spam", "spambase", "satimage-train", "trec", "ag-news-test", "phoneme",
    "magic", "adult",
]  # fmt: skip
# Whole files, with a target near what a model can reach: mending rows one by one gains little.
WHOLE = {
    "adult": 0.8, "magic": 0.8, "pendigits": 0.97, "spambase": 0.9, "phoneme": 0.8,
    "satimage-train": 0.86,
}  # fmt: skip
ROWS, ALL_ROWS, SMALL_ROWS, GROWTH = 6000, 100_000, 400, 1.15
CHANCES = {"peer, 1 in 2": 0.5, "peer, 9 in 10": 0.9}


def cases(source, seeds, rows, target):
    plan = plan_import(source, ImportOptions(label_column="label", target=target))
    return make_cases(plan, seeds, rows, held_out=0)


def checkpoints(most):
    return [*np.unique(np.minimum(10 * GROWTH ** np.arange(60), most).round().astype(int))]


def ours(case, folder):
    """The answers in all, the forecast of that at 100 answers, and whether the claim is true."""
    forecasts = []

    def look(goal):
        if goal.answered >= 100:
            forecasts.append(goal.answered + goal.answers_left)

    with replaying(case, folder / "ours.qbc") as replay:
        goal = answer_until_reached(replay, 10, look)
        true = wrong_rows(replay, case) <= goal.most_wrong
    return goal.answered, forecasts[0] if forecasts else goal.answered, true


def oracle(case, folder, allowed):
    """The default loop, stopped by someone who can see its true accuracy."""
    case = replace(case, settings=replace(case.settings, goal=chosen_goal(0, False)))
    with replaying(case, folder / "oracle.qbc") as replay:
        replay.session.retrain()
        for count in checkpoints(case.item_count):
            replay.label_up_to(count)
            replay.session.retrain()
            if replay.session.rounds.last.fit.votes and wrong_rows(replay, case) <= allowed:
                break
    return int(count)


def peer(frame, case, allowed):
    """Margin sampling, and then a uniform sample under an exact binomial bound.

    With hindsight it picks the best moment, and the least sample that passes with each chance.
    """
    best = dict.fromkeys(CHANCES, case.item_count)
    on_itself = replace(case, test_rows=case.rows)
    for labelled, predicted in peers.modal(frame, on_itself, checkpoints(len(case.rows))):
        rest = ~np.isin(case.originals, case.originals[labelled])
        answers = len(np.unique(case.originals[labelled]))
        if answers >= max(best.values()) or not rest.any():
            break
        sizes = np.arange(1, rest.sum() + 1)
        for name, chance in CHANCES.items():
            wrong = binom.ppf(chance, sizes, np.mean(predicted[rest] != case.truth[rest]))
            rate = np.nan_to_num(beta.ppf(0.95, wrong + 1, sizes - wrong), nan=1)
            enough = (rate * rest.sum() - wrong <= allowed) | (sizes == sizes[-1])
            best[name] = min(best[name], answers + int(sizes[enough][0]))
    return best


def cost(task, with_oracle, rows):
    data, name, seed, target = task
    (case,) = cases(path_of(data, name), [seed], rows, target)
    allowed = int((1 - target) * len(case.rows) + 1e-9)
    with tempfile.TemporaryDirectory() as folder:
        answers, forecast, true = ours(case, Path(folder))
        least = oracle(case, Path(folder), allowed) if with_oracle else 0
    found = {"set": name, "qbc": answers, "oracle": least, "forecast": forecast, "true": true}
    found |= peer(read(data, name)[0], case, allowed)
    print(found, flush=True)
    return found


def made_up(scenario, rng, target):
    """The truth, and a learner that would like to deceive the check."""
    truth, allowed = rng.integers(2, size=SMALL_ROWS), int((1 - target) * SMALL_ROWS + 1e-9)
    if scenario == "coin-toss labels":
        return truth, FixedLearner(rng.integers(2, size=SMALL_ROWS), np.full(SMALL_ROWS, 0.99))
    confidence = np.sort(1 - rng.beta(0.3, 15, SMALL_ROWS) / 2)
    wrong = np.arange(SMALL_ROWS) >= SMALL_ROWS - int(1.5 * allowed) - 1
    return truth, FixedLearner(np.where(wrong, 1 - truth, truth), confidence)


def ever_false(task):
    """Whether any guarantee shown on the way, or the last one, was false."""
    data, scenario, seed, target = task
    learner, source, false = None, path_of(data, scenario), []
    if not source.exists():
        truth, learner = made_up(scenario, np.random.default_rng(seed), target)
        source = pd.DataFrame({"size": np.arange(SMALL_ROWS) / 7, "label": truth})
    (case,) = cases(source, [seed], SMALL_ROWS, target)
    with tempfile.TemporaryDirectory() as folder, replaying(case, Path(folder, "s.qbc")) as replay:
        if learner:
            replay.session.make_learner = lambda _: learner

        def look(goal):
            proves = goal.most_wrong < goal.rows - goal.answered
            false.append(proves and wrong_rows(replay, case) > goal.most_wrong)

        answer_until_reached(replay, 10, look)
    return any(false), false[-1]


def print_costs(found):
    runs = pd.DataFrame(found)
    means = runs.groupby("set", sort=False)[["oracle", "qbc", *CHANCES]].mean()
    means.loc["sum"] = means.sum()
    print_table(["set", *means], means.round().astype(int).reset_index().to_numpy())
    close = np.abs(np.log(runs.forecast / runs.qbc)) <= np.log(1.5)
    print(f"Forecasts within a factor of 1.5: {close.sum()} of {len(runs)}")
    print(f"False guarantees: {(~runs.true).sum()} of {len(runs)}\n")


def main():
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["cost", "whole", "false"])
    options.add_argument("--target", type=float, default=0.95)
    options.add_argument("--sets", nargs="+", default=SETS)
    options.add_argument("--seeds", type=int, default=3)
    scenarios = ["errors in the surest rows", "coin-toss labels", "credit-a"]
    options.add_argument("--scenarios", nargs="+", default=scenarios)
    options.add_argument("--no-oracle", action="store_true")
    options.add_argument("--runs", type=int, default=300)
    options.add_argument("--jobs", type=int, default=-1)
    given = options.parse_args()

    def run(function, targets, count):
        pairs = product(targets, range(count))
        tasks = [(given.data, name, seed, targets[name]) for name, seed in pairs]
        return list(parallel_map(function, tasks, jobs=given.jobs))

    priced = partial(cost, with_oracle=not given.no_oracle)
    if "cost" in given.parts:
        targets = dict.fromkeys(given.sets, given.target)
        print_costs(run(partial(priced, rows=ROWS), targets, given.seeds))
    if "whole" in given.parts:
        print_costs(run(partial(priced, rows=ALL_ROWS), WHOLE, given.seeds))
    if "false" in given.parts:
        rows = [
            [name, given.runs, *np.sum(run(ever_false, {name: given.target}, given.runs), axis=0)]
            for name in given.scenarios
        ]
        print_table(["scenario", "runs", "false at any look", "false at the end"], rows)


if __name__ == "__main__":
    main()
