"""Sessions with tags: F1 against a peer and random order, the estimates, and a round's time."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from benchmarks.common import cpu_seconds, parser, print_table
from qbc_labeling import Session
from qbc_labeling.answers.tags import Tags, codes_of, present_in
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.planning import plan_import
from qbc_labeling.parallel import parallel_map
from qbc_labeling.simulation.cases import make_cases
from qbc_labeling.simulation.replay import replaying
from qbc_reporting import build_report

SETS = ["reuters-top10", "nlupp-banking", "goemotions", "emotions", "yeast"]
CHECKPOINTS = range(20, 201, 20)
OPTIONS = {"label_column": "label", "multi_label": True, "blank_is_no_tags": True}


def session_run(case, strategy, with_peer):
    """A round follows every tenth answer."""
    scores, found = [], {}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "run.qbc"
        with replaying(case, path, strategy=strategy) as replay:
            replay.session.retrain()
            for labels in range(10, CHECKPOINTS[-1] + 1, 10):
                replay.label_up_to(labels)
                replay.session.retrain()
                if labels in CHECKPOINTS:
                    scores.append(Tags().scores(replay.predict_held_out(), case.test_truth))
            fit, estimate = replay.session.rounds.last.fit, replay.session.accuracy()
            rest = np.flatnonzero(~np.isin(case.originals, replay.asked))
            said = fit.predict(case.originals[rest])[0]
            if with_peer:
                found["peer"] = peer_run(case, fit.features, replay.session.rounds.snapshots.pool)
        classes = build_report(path).to_dict()["sessions"][0]["classes"]
    truth = Tags().scores(said, case.truth[rest])[0]
    return found | {
        "scores": np.mean(scores, axis=0),
        "error": estimate.estimate - truth,
        "covered": estimate.low <= truth <= estimate.high,
        "width": estimate.high - estimate.low,
        "by tag": covered_by_tag(classes, case, said, rest),
    }


def covered_by_tag(classes, case, said, rest):
    """How often the report's intervals hold a tag's precision, its recall and its total."""
    tags = np.arange(len(classes))
    everywhere = present_in(case.truth, tags)
    said, there = present_in(said, tags), everywhere[rest]
    with np.errstate(invalid="ignore"):
        truths = {
            "precision": (said & there).sum(axis=0) / said.sum(axis=0),
            "recall": (said & there).sum(axis=0) / there.sum(axis=0),
            "total": everywhere.sum(axis=0),
        }
    return [
        np.mean(
            [
                tag[name]["low"] - 1e-9 <= truth <= tag[name]["high"] + 1e-9
                for tag, truth in zip(classes, values, strict=True)
                if tag[name] and not np.isnan(truth)
            ]
        )
        for name, values in truths.items()
    ]


def peer_run(case, features, pool):
    """On qbc's own features, in two forms. The one that turns out better counts."""
    rows = np.arange(len(case.rows))
    ours, test = features.of(rows), features.space.transform(case.test_frame, case.test_vectors)
    if not ours.has(["ngrams"]):
        raw = np.vstack([pool.frame(rows).to_numpy(float), case.test_frame.to_numpy(float)])
        forms = [raw, np.vstack([each.matrices["blend"] for each in (ours, test)])]
        runs = [peer_curve(case, partial(forest, X, case.settings.seed)) for X in forms]
    else:
        stacked = {
            n: sp.vstack([sp.csr_array(v.matrices[n]) for v in (ours, test)]) for n in ours.matrices
        }
        forms = [stacked["ngrams"].tocsr(), sp.hstack([*stacked.values()], format="csr")]
        runs = [peer_curve(case, partial(regressions, X)) for X in forms]
    return runs


def peer_curve(case, chances_from):
    """It asks the least margin, and predicts as many tags as its first, random labels had."""
    tags, size = np.arange(len(case.classes)), len(case.rows)
    truth = present_in(case.truth, tags)
    labelled = np.random.default_rng(case.settings.seed).permutation(size)[: CHECKPOINTS[0]]
    share, scores = truth[labelled].mean(), []
    for _ in CHECKPOINTS:
        chances = chances_from(labelled, truth[labelled])
        cut = np.quantile(chances[:size], 1 - share)
        scores.append(Tags().scores(codes_of(chances[size:] > cut, tags), case.test_truth))
        margins = np.abs(chances[:size] - cut).min(axis=1)
        margins[labelled] = np.inf
        labelled = np.append(labelled, np.argsort(margins, kind="stable")[: CHECKPOINTS.step])
    return np.mean(scores, axis=0)


def regressions(X, labelled, truth):
    # In the span of the labelled rows, which gives the same fit far sooner.
    products = (X @ X[labelled].T).toarray().astype(float)
    values, axes = np.linalg.eigh(products[labelled])
    points = products @ (axes[:, values > 1e-6] / values[values > 1e-6] ** 0.5)
    chances = np.zeros((len(points), truth.shape[1]))
    for tag in np.flatnonzero(truth.any(axis=0)):
        model = LogisticRegression(C=10, class_weight="balanced", solver="newton-cholesky")
        chances[:, tag] = model.fit(points[labelled], truth[:, tag]).predict_proba(points)[:, 1]
    return chances


def forest(X, seed, labelled, truth):
    model = RandomForestClassifier(100, random_state=seed).fit(X[labelled], truth)
    by_tag = zip(model.predict_proba(X), model.classes_, strict=True)
    return np.column_stack([chances[:, -1] * values[-1] for chances, values in by_tag])


def one(task):
    with threadpool_limits(1):
        return session_run(*task)


def curves(data, sets, seeds, jobs, *, peer, names):
    rows, estimates, means = [], [], []
    for name in sets:
        source = pd.read_csv(data / "tags" / f"{name}.csv.gz", keep_default_na=False)
        if not names:
            source["label"] = nameless(source["label"])
        cases = make_cases(plan_import(source, ImportOptions(**OPTIONS)), seeds, 3000)
        tasks = [(case, "logistic_disagreement", peer) for case in cases]
        tasks += [(case, "random", False) for case in cases]
        runs = list(parallel_map(one, tasks, jobs=jobs))
        ours, random = runs[: len(cases)], runs[len(cases) :]
        scores = [np.mean([run["scores"] for run in each], axis=0) for each in (ours, random)]
        if peer:
            scores.append(np.mean([run["peer"] for run in ours], axis=0).max(axis=0))
        means.append(100 * np.array(scores))
        rows.append([name, *(f"{micro:.1f} / {macro:.1f}" for micro, macro in means[-1])])
        estimates.append([name, *estimate_cells(ours)])
    rows.append(["mean", *(f"{a:.1f} / {b:.1f}" for a, b in np.mean(means, axis=0))])
    print_table(["micro / macro F1", "qbc", "qbc in random order", *["peer"] * peer], rows)
    header = ["off by", "bias", "covered", "width", "precision", "recall", "total"]
    print_table(["at 200 labels", *header], estimates)


def estimate_cells(runs):
    errors = 100 * np.array([run["error"] for run in runs])
    return [
        f"{np.abs(errors).mean():.1f}",
        f"{errors.mean():+.1f}",
        f"{sum(run['covered'] for run in runs)} of {len(runs)}",
        f"{100 * np.mean([run['width'] for run in runs]):.0f}",
        *(f"{share:.0%}" for share in np.mean([run["by tag"] for run in runs], axis=0)),
    ]


def nameless(labels):
    numbers = {}
    return [
        ";".join(f"zq{numbers.setdefault(t, len(numbers))}" for t in cell.split(";") if t)
        for cell in labels
    ]


def round_times(data):
    """Each row's class is the rarest of its tags, so both sessions have the same rows."""
    source = pd.read_csv(data / "tags" / "nlupp-banking.csv.gz", keep_default_na=False)
    source = source[source["label"] != ""].sample(frac=1, random_state=0)
    given = source["label"].str.split(";").tolist()
    counts = pd.Series(given).explode().value_counts()
    rows = []
    for labels in (200, 1000):
        with TemporaryDirectory() as folder:
            sessions = {}
            for kind, several in (("tags", True), ("classes", False)):
                sessions[kind] = session = Session.create(
                    Path(folder) / f"{kind}.qbc",
                    source[["text"]],
                    classes=[*counts.index],
                    multi_label=several,
                )
                for row, tags in enumerate(given[:labels]):
                    session.label(row, tags if several else min(tags, key=counts.get))
                session.retrain()
            times = cpu_seconds({kind: each.retrain for kind, each in sessions.items()}, 5)
            for session in sessions.values():
                session.close()
        ratio = times["tags"] / times["classes"]
        rows.append([f"{labels:,}", *(f"{t:.2f} s" for t in times.values()), f"{ratio:.1f}"])
    print_table(["labels", f"{len(counts)} tags", f"{len(counts)} classes", "ratio"], rows)


def main():
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", default=["curves", "nameless", "time"])
    options.add_argument("--sets", nargs="+", default=SETS)
    options.add_argument("--seeds", nargs="+", type=int, default=range(5))
    options.add_argument("--jobs", type=int, default=1)
    options.add_argument("--no-peer", action="store_true")
    given = options.parse_args()
    run = partial(curves, given.data, seeds=given.seeds, jobs=given.jobs)
    if "curves" in given.parts:
        run(given.sets, peer=not given.no_peer, names=True)
    if "nameless" in given.parts:
        run([name for name in given.sets if name in SETS[:3]], peer=False, names=False)
    if "time" in given.parts:
        with threadpool_limits(1):
            round_times(given.data)


if __name__ == "__main__":
    main()
