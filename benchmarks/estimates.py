"""How honest the accuracy estimate, the confidence, the advice and the second look are.

Every run is a real session on 3,000 rows, of which a third are held out. Results are appended to
--out as they come, so a benchmark that is stopped can be resumed, or shown with --seeds 0.
"""

import json
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from benchmarks.common import (
    OTHER_TABLES,
    TABLES,
    TEXTS,
    TUNING_TABLES,
    cases_of,
    parser,
    print_table,
)
from qbc_labeling.ledger.states import import_labels
from qbc_labeling.parallel import parallel_map
from qbc_labeling.simulation.replay import replaying

SHORT = [10, 20, 40, 60, 80, 110, 140, 170, 200]
LONG = [10, 20, 30, 40, 50, 60, 70, 80, 100, 120, 140, 160, 180, 200, 230, 260, 300, 350, 400]
LONG += [450, 500, 600, 700, 800, 1000]
AT, IMPORTED, SMALL_GAIN = 200, 150, 0.02
SECOND_LOOK = ["pendigits", "sms-spam"]
GROUPS = {"14 tables": TUNING_TABLES, "6 other tables": OTHER_TABLES, "4 texts": TEXTS}
GROUPS["5 noisy tables"] = ["phoneme", "magic", "adult", "pima", "credit-g"]
CONDITIONS = ["clean", "imported", "wrong"]
TOSSED, TOSSES = ["pendigits", "adult", "pima", "sms-spam"], [100, 200, 400]


def run(task):
    name, case, condition, long = task
    rng = np.random.default_rng([case.settings.seed, CONDITIONS.index(condition)])
    # A small table keeps a quarter of its pool unlabelled, for the figure to speak of.
    most = 3 * case.item_count // 4
    counts = LONG if long else SHORT
    if condition == "wrong" and name in SECOND_LOOK:
        counts = [*SHORT, 230, 260, 300]
    counts = sorted({min(count, most) for count in counts})
    with TemporaryDirectory() as folder, replaying(case, Path(folder) / "run.qbc") as replay:
        replay.answers, imported = case.truth.copy(), 0
        if condition == "imported":
            imported = import_skewed(replay.session, case, counts[-1] * IMPORTED // AT, rng)
        replay.session.retrain()
        rounds = []
        for count in (count for count in counts if count > imported):
            if condition == "wrong":
                slip(replay, case, count, rng)
            replay.label_up_to(count - imported)
            replay.session.retrain()
            rounds.append({"labels": count, "advice": replay.session.status().advice.state})
            if long:
                rounds[-1]["gain"] = replay.session.view.current_round().record.figures.get("gain")
                rounds[-1]["held_out"] = np.mean(replay.predict_held_out() == case.test_truth)
            if count == min(AT, most):
                found = honesty(replay.session, case.truth)
        if condition == "wrong" and name in SECOND_LOOK:
            doubted = [item.row for item in replay.session.browse.doubtful(30)]
            found["flipped"] = np.sum(replay.answers[doubted] != case.truth[doubted]) / 30
    found |= {"set": name, "seed": case.settings.seed, "condition": condition}
    return found | {"rounds": rounds if long else None}


def on_coin_tosses(case):
    """The estimate and the mean confidence at each of TOSSES, when the labels are random."""
    tosses = np.random.default_rng(case.settings.seed).integers(2, size=len(case.truth))
    case = replace(case, classes=[("heads", ""), ("tails", "")], truth=tosses[case.originals])
    with TemporaryDirectory() as folder, replaying(case, Path(folder) / "run.qbc") as replay:
        found = []
        for count in [*range(0, 200, 20), *range(200, TOSSES[-1] + 1, 40)]:
            replay.label_up_to(count)
            replay.session.retrain()
            if count in TOSSES:
                votes = replay.session.view.current_round().fit.votes
                confidence = np.average(votes.pool_confidence, weights=votes.pool_copies)
                found.append([replay.session.accuracy().estimate, confidence])
    return found


def show_coin_tosses(options):
    seeds = range(options.first_seed, options.first_seed + options.toss_seeds)
    cases = (case for name in TOSSED for case in cases_of(options.data, name, seeds))
    runs = 100 * np.array([*parallel_map(on_coin_tosses, cases, jobs=options.jobs)])
    rows = [
        [count, *(f"{each:.1f}" for each in (*at.mean(axis=0), at[:, 0].max()))]
        for count, at in zip(TOSSES, runs.transpose(1, 0, 2), strict=True)
    ]
    print_table(["coin tosses", "estimate", "mean confidence", "highest estimate"], rows)


def import_skewed(session, case, count, rng):
    """Labels as they are found: leaning to some classes, and to one end of one column."""
    rows = np.unique(case.originals)
    frame = session.view.snapshot().pool.frame(rows)
    column = frame["text"].str.len() if "text" in frame else frame[rng.choice(frame.columns)]
    ranks = pd.Series(pd.factorize(column, sort=True)[0]).rank(pct=True).to_numpy()
    leaning = rng.choice([-5, 5]) * ranks + rng.normal(size=len(case.classes))[case.truth[rows]]
    chosen = rows[np.argsort(-leaning - rng.gumbel(size=len(rows)))[:count]]
    answer = session.view.classes().answer_type.answer
    with session.store.write() as tx:
        import_labels(tx, {row: answer(int(case.truth[row])) for row in chosen})
    return count


def slip(replay, case, count, rng):
    """Answer up to ``count`` labels, one in each ten of them with another class at random."""
    for start in range(len(replay.asked), count - 9, 10):
        replay.label_up_to(start + rng.integers(10))
        row = replay.session.next().row
        classes = len(case.classes)
        replay.answers[row] = (case.truth[row] + rng.integers(1, classes)) % classes
        replay.label_up_to(start + 10)


def honesty(session, truth):
    """The session's figures beside the truth about its unlabelled rows."""
    votes = session.view.current_round().fit.votes
    status, shares = session.status(), votes.pool_copies / votes.pool_copies.sum()
    right = votes.pool_ranking[:, 0] == truth[votes.pool]
    bins = np.minimum(10 * votes.pool_confidence, 9).astype(int)
    return status.accuracy._asdict() | {
        "truth": np.average(right, weights=votes.pool_copies),
        "cross_validation": np.mean(votes.predicted == votes.labels),
        "baseline_error": status.baseline - np.bincount(truth[votes.pool], shares).max(),
        "calibration": np.abs(np.bincount(bins, shares * (votes.pool_confidence - right))).sum(),
    }


def plateau(labels, accuracy):
    """The fewest labels from which no doubling gains two points, on the curve made monotone."""
    rising = isotonic_regression(accuracy).x
    judged = labels[2 * labels <= labels[-1]]
    gains = np.interp(2 * judged, labels, rising) - rising[: len(judged)]
    later = judged[judged > judged[gains >= SMALL_GAIN].max(initial=0)]
    return later[0] if len(later) else np.nan


def judge_advice(rounds):
    frame = pd.DataFrame(rounds)
    labels, accuracy = frame["labels"].to_numpy(), frame["held_out"].to_numpy()
    stop = min(labels[frame["advice"] == "stop"], default=np.inf)
    then, doubled = np.interp([stop, 2 * stop], labels, accuracy, right=np.nan)
    return {"stop": stop, "gain": doubled - then, "plateau": plateau(labels, accuracy)}


def share(flags):
    return f"{flags.mean():.0%} of {len(flags)}" if len(flags) else "–"


def show_estimates(runs):
    rows = []
    for condition in CONDITIONS:
        for group, names in GROUPS.items():
            part = runs[(runs["condition"] == condition) & runs["set"].isin(names)]
            if len(part):
                means = [part.error.abs(), part.error, part.cross_validation - part.truth]
                means += [part.baseline_error.abs(), part.high - part.low]
                worst = part.groupby("set").covered.mean()
                rows.append([condition, group, *(f"{100 * each.mean():.1f}" for each in means)])
                rows[-1] += [
                    share(part.covered),
                    f"{worst.min():.0%} {worst.idxmin()}" if worst.min() < 1 else "100%",
                ]
                rows[-1] += [f"{part.calibration.mean():.3f}"]
    header = ["labels", "sets", "error", "bias", "bias of cross-validation", "baseline's error"]
    print_table([*header, "width", "covered", "worst set", "calibration error"], rows)


def show_sets(runs, advice):
    rows = []
    for name, part in runs.groupby("set", sort=False):
        clean, stops = part[part["condition"] == "clean"], advice[advice["set"] == name]
        means = [clean.truth, clean.error.abs(), clean.high - clean.low]
        rows.append([name, *(f"{100 * each.mean():.1f}" for each in means)])
        rows[-1] += [share(part[part["condition"] == each].covered) for each in CONDITIONS]
        for column in (stops.stop, stops.plateau):
            rows[-1] += [" ".join(f"{n:.0f}" if np.isfinite(n) else "–" for n in column)]
    print_table(["set", "accuracy", "error", "width", *CONDITIONS, "stop", "plateau"], rows)


def show_advice(advice):
    rows = []
    for group, names in ({"all": advice["set"]} | GROUPS).items():
        part = advice[advice["set"].isin(names)]
        doubled, level = part.dropna(subset="gain"), part.dropna(subset="plateau")
        if len(part):
            rows.append([group, share(np.isfinite(part.stop)), share(doubled.gain < SMALL_GAIN)])
            rows[-1] += [f"{100 * doubled.gain.mean():.1f}", share(level.stop <= 2 * level.plateau)]
    header = [
        "sets",
        "said stop",
        "doubling gained under 2",
        "mean gain",
        "within twice the plateau",
    ]
    print_table(header, rows)


def show(results):
    runs = pd.DataFrame(results)
    runs["error"] = runs.estimate - runs.truth
    runs["covered"] = (runs.low <= runs.truth) & (runs.truth <= runs.high)
    long = [{"set": r["set"], **judge_advice(r["rounds"])} for r in results if r["rounds"]]
    advice = pd.DataFrame(long, columns=["set", "stop", "gain", "plateau"])
    show_estimates(runs)
    show_advice(advice)
    show_sets(runs, advice)
    if "flipped" in runs:
        looks = runs.dropna(subset="flipped").groupby("set").flipped
        rows = [[name, len(f), f"{f.mean():.0%}", f"{f.min():.0%}"] for name, f in looks]
        print_table(["second look", "seeds", "flipped in the top 30", "worst seed"], rows)


def tasks(options, done):
    """Seed by seed, so that a benchmark that is cut short is still even."""
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    names = options.sets if seeds else []
    cases = {name: cases_of(options.data, name, seeds) for name in names}
    for number, seed in enumerate(seeds):
        for name in names:
            for condition in options.conditions:
                long = condition == "clean" and number < options.long_seeds
                if (name, seed, condition) not in done:
                    yield name, cases[name][number], condition, long


def main():
    options = parser(__doc__)
    options.add_argument("--out", type=Path, default=Path("estimates.jsonl"))
    options.add_argument("--sets", nargs="+", default=[*TABLES, "credit-g", *TEXTS])
    options.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    options.add_argument("--seeds", type=int, default=8)
    options.add_argument("--long-seeds", type=int, default=3, help="run to 1,000 labels")
    options.add_argument("--toss-seeds", type=int, default=8, help="label by coin tosses")
    options.add_argument("--first-seed", type=int, default=0)
    options.add_argument("--jobs", type=int, default=1)
    options = options.parse_args()
    warnings.simplefilter("ignore")
    with options.out.open("a+") as out:
        out.seek(0)
        results = [json.loads(line) for line in out]
        done = {(result["set"], result["seed"], result["condition"]) for result in results}
        for result in parallel_map(run, tasks(options, done), jobs=options.jobs):
            results.append(result)
            print(json.dumps(result), file=out, flush=True)
    show(results)
    if options.toss_seeds:
        show_coin_tosses(options)


if __name__ == "__main__":
    main()
