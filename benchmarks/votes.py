"""Votes: learning curves, bad voters, old labels beside cleanlab, and the guarantee's cost."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict

from benchmarks import peers
from benchmarks.common import mean_interval, parser, path_of, print_table
from qbc_labeling.intake.planning import ImportOptions, plan_import
from qbc_labeling.learners.committee import CommitteeLearner
from qbc_labeling.model.vote_table import commonest
from qbc_labeling.simulation.cases import make_cases
from qbc_labeling.simulation.finishing import answer_until_reached, wrong_rows
from qbc_labeling.simulation.replay import replaying

ROWS, LABELS = 3000, range(0, 201, 10)
NOISY = ["pendigits", "spambase", "ag-news-test", "trec"]
STANCE = {"vote_column": "gpt4o", "ignore": "gpt4o_confidence"}
VOTED = {
    "stance-gpt4o": ("stance-gpt4o", STANCE),
    "with its confidence": ("stance-gpt4o", {"vote_confidence": {"gpt4o": "gpt4o_confidence"}}),
    "trec-rules": ("trec-rules", {"vote_column": [f"rule{n:02}" for n in range(68)]}),
}


def plurality(votes):
    return votes[np.arange(len(votes)), commonest(votes)]


def read(data, name):
    path = data / "votes" / f"{name}.csv.gz"
    return pd.read_csv(path if path.exists() else path_of(data, name), dtype=str, na_filter=False)


def cases(frame, seeds, rows=ROWS, held_out=1 / 3, **options):
    plan = plan_import(frame, ImportOptions(label_column="label", **options))
    return make_cases(plan, seeds, rows, held_out)


def run(case, look):
    """What ``look`` makes of a real session after each 10 labels."""
    with TemporaryDirectory() as folder, replaying(case, Path(folder, "run.qbc")) as replay:
        for labels in LABELS:
            replay.label_up_to(labels)
            replay.session.retrain()
            yield look(replay)


def curve(case):
    """Held-out accuracy in %, from no label on."""

    def accuracy(replay):
        if not (replay.asked or case.test_votes):
            return np.nan
        return 100 * np.mean(replay.predict_held_out() == case.test_truth)

    return [*run(case, accuracy)]


def moved(labels, share, seed):
    """That share of the labels goes to another class at random."""
    rng, (classes, codes) = np.random.default_rng(seed), np.unique(labels, return_inverse=True)
    steps = rng.integers(1, len(classes), len(codes)) * (rng.random(len(codes)) < share)
    return classes[(codes + steps) % len(classes)]


def curves(options):
    rows = []
    for title in options.sets or VOTED:
        name, given = VOTED[title]
        made = cases(read(options.data, name), options.seeds, **given)
        alone = np.array(
            [100 * np.mean(plurality(c.test_votes.votes) == c.test_truth) for c in made]
        )
        runs = np.array([curve(case) for case in made])
        mean, lead = runs.mean(axis=0), runs - alone[:, None]
        score = "{:.1f} ± {:.1f}".format(*mean_interval(runs[:, 1:].mean(axis=1)))
        figures = (f"{x:.1f}" for x in (alone.mean(), *mean[[0, 5, 20]]))
        rows.append(
            [title, score, *figures, f"{lead.mean(axis=0).min():+.1f}", f"{lead.min():+.1f}"]
        )
    header = ["curve score", "votes alone", "no label", "50 labels", "200 labels"]
    print_table(["", *header, "least lead", "in a single run"], rows)


def bad(options):
    rows = []
    for name in options.sets or NOISY:
        frame = read(options.data, name).sample(ROWS, random_state=0)
        classes, codes = np.unique(frame["label"], return_inverse=True)
        voters = {
            "useless": np.random.default_rng(1).choice(classes, len(frame)),
            "wrong at random": moved(frame["label"], 1, 1),
            "wrong by rote": classes[(codes + 1) % len(classes)],
        }
        usual = np.array([curve(case)[1:] for case in cases(frame, options.seeds)]).mean(axis=1)
        rows.append([name, f"{usual.mean():.1f}"])
        for votes in voters.values():
            made = cases(frame.assign(vote=votes), options.seeds, vote_column="vote")
            scores = np.array([curve(case)[1:] for case in made]).mean(axis=1)
            rows[-1].append(f"{np.mean(scores - usual):+.1f}")
    print_table(["", "no voter", *voters], rows)


def by_cleanlab(chances, old, truth):
    """Its 200 worst labels are answered, and its other suggestions taken."""
    from cleanlab.filter import find_label_issues
    from cleanlab.rank import get_label_quality_scores

    labels = np.where(find_label_issues(old, chances, n_jobs=1), chances.argmax(axis=1), old)
    worst = np.argsort(get_label_quality_scores(old, chances))[: LABELS[-1]]
    labels[worst] = truth[worst]
    return 100 * np.mean(labels == truth)


def peer_chances(frame, old):
    """Cross-validated, from the usual peer with the stronger shrinkage that noise calls for."""
    text = list(frame) == ["text"]
    model, X, _ = peers.set_up(*[frame if text else frame.apply(pd.to_numeric)] * 2, 0)
    model.set_params(**{"C": 2} if text else {"min_samples_leaf": 3})
    return cross_val_predict(model, X, old, cv=5, method="predict_proba")


def mend(frame, seed):
    spoiled = moved(frame["label"], 0.2, seed)
    (case,) = cases(frame.assign(old=spoiled), [seed], held_out=0, vote_column="old")
    old = np.array([[name for name, _ in case.classes].index(name) for name in spoiled])
    with TemporaryDirectory() as folder, replaying(case, Path(folder, "run.qbc")) as replay:
        for labels in LABELS:
            replay.label_up_to(labels)
            replay.session.retrain()
        ours, (voter,) = 100 - 100 * wrong_rows(replay, case) / ROWS, replay.session.status().voters
        snapshot = replay.session.view.snapshot()
        features = CommitteeLearner(snapshot.pool).vote_features(snapshot.given)
        taught = features.of(np.arange(ROWS)).matrices["taught"].astype(float)
    usual = peer_chances(frame.drop(columns="label"), old)
    right, (estimate, low, high) = np.mean(old == case.truth), voter.accuracy
    theirs = [by_cleanlab(chances, old, case.truth) for chances in (usual, taught)]
    return 100 * right, *theirs, ours, 100 * abs(estimate - right), 100 * (low <= right <= high)


def old_labels(options):
    rows = []
    for name in options.sets or NOISY:
        whole = read(options.data, name)
        frames = {s: whole.sample(ROWS, random_state=s, ignore_index=True) for s in options.seeds}
        rows.append([name, *np.mean([mend(frame, s) for s, frame in frames.items()], axis=0)])
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = ["old labels", "cleanlab", "on qbc's model", "qbc", "estimate's error", "covered"]
    print_table(["", *header], [[name, *(f"{x:.1f}" for x in row)] for name, *row in rows])


def target(options):
    rows = []
    for title in options.sets or [*VOTED][:2]:
        name, given = VOTED[title]
        unread, true = [], 0
        for case in cases(read(options.data, name), options.seeds, 6000, 0, target=0.95, **given):
            with TemporaryDirectory() as folder, replaying(case, Path(folder, "s.qbc")) as replay:
                goal = answer_until_reached(replay, 10)
                true += wrong_rows(replay, case) <= goal.most_wrong
                unread.append(np.mean(~np.isin(case.originals, replay.asked)))
        each = ", ".join(f"{share:.0%}" for share in unread)
        rows.append([title, f"{np.mean(unread):.1%}", each, f"{true} of {len(unread)}"])
    print_table(["", "left unread", "by seed", "true guarantees"], rows)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*with a copy labelled otherwise")
    parts = {"curves": curves, "bad": bad, "old": old_labels, "target": target}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    arguments.add_argument("--sets", nargs="+")
    arguments.add_argument("--seeds", type=int, nargs="+", default=range(5))
    chosen = arguments.parse_args()
    parts[chosen.part](chosen)
