"""Finding all of a class: real sessions beside ASReview, and the risk of a false stop."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import parser, path_of, print_table
from qbc_labeling.encoders.defaults import LIGHT
from qbc_labeling.encoders.loading import load_newest
from qbc_labeling.encoders.names import Encoder
from qbc_labeling.estimates.remaining import estimate_remaining
from qbc_labeling.goals.find_progress import search_figures
from qbc_labeling.intake.planning import ImportOptions, plan_import
from qbc_labeling.ledger.reading import LIKELY, Read, Reading, Sampled, reading_of
from qbc_labeling.model.embedding import encode_names
from qbc_labeling.simulation.cases import make_cases
from qbc_labeling.simulation.finishing import search_until
from qbc_labeling.simulation.replay import replaying

REVIEWS = [
    "cohen-opioids", "cohen-ppi", "kwok2020", "nagtegaal2019", "radjenovic2013",
    "screening-kitchenham2010",
]  # fmt: skip
THINNED = {"sms-spam": "spam", "magic": "h"}
THINNED_OTHERS = 2970
RECALL = 0.95
_PEER_ORDERS = 20  # buscarpy takes about a second for each


def read(data, name):
    """The rows, with the label 1 for the class to find. A thinned set has 1% of those."""
    path = data / "screening" / f"{name}.csv.gz"
    frame = pd.read_csv(path if path.exists() else path_of(data, name), keep_default_na=False)
    frame["label"] = frame["label"].isin([1, "included", THINNED.get(name)]).astype(int)
    if name in THINNED:
        sizes = {0: THINNED_OTHERS, 1: THINNED_OTHERS // 99}
        parts = [frame[frame["label"] == k].sample(n, random_state=0) for k, n in sizes.items()]
        frame = pd.concat(parts).sample(frac=1, random_state=0, ignore_index=True)
    return frame


def deceiving(data, name, seed, rows=400, finds=57):
    """Messages whose class is dealt at random, or is spam but for 3: just too many to miss."""
    frame = pd.read_csv(path_of(data, "sms-spam"), keep_default_na=False)
    frame = frame.drop_duplicates("text").sample(frac=1, random_state=seed)
    spam = finds - 3 if name == "3 hidden" else 0
    is_spam = frame["label"] == "spam"
    texts = [*frame["text"][is_spam][:spam], *frame["text"][~is_spam][: rows - spam]]
    return pd.DataFrame({"text": texts, "label": (np.arange(rows) < finds).astype(int)})


def starting_rows(truth, seed):
    rng = np.random.default_rng(seed)
    return [int(rng.choice(np.flatnonzero(truth == label))) for label in (1, 0)]


def loss(finds, rows):
    """ASReview's: the area between the ideal recall curve and this one, from 0 to 1."""
    return (np.sum(finds) - np.arange(len(finds)).sum()) / (len(finds) * (rows - len(finds)))


def ask_peer(options, *call):
    command = [options.asreview, Path(__file__).with_name("asreview_order.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(call), text=True))


def asreview(options, name, frame):
    """For each seed, its loss and its shares read, at the recall and at buscarpy's stop."""
    kept = {seed: options.cache / f"{name}-{seed}.json" for seed in options.seeds}
    if options.asreview and (new := [seed for seed in kept if not kept[seed].exists()]):
        starts = [(seed, starting_rows(frame["label"].to_numpy(), seed)) for seed in new]
        with TemporaryDirectory() as folder:
            frame.to_csv(path := f"{folder}/rows.csv", index=False)
            for seed, run in zip(new, ask_peer(options, "runs", path, starts), strict=True):
                kept[seed].write_text(json.dumps(run))
    for path in kept.values():
        if path.exists():
            run, rows = json.loads(path.read_text()), len(frame)
            yield loss(run["finds"], rows), read_for_recall(run["finds"], rows), run["stop"] / rows
        else:
            yield np.nan, np.nan, np.nan


def read_for_recall(finds, rows):
    return (finds[int(np.ceil(RECALL * len(finds))) - 1] + 1) / rows


class Looks:
    """The stop, and whether the interval held at each twentieth of the rows and at the stop."""

    def __init__(self, rows, finds):
        self.rows, self.finds, self.covers, self.stop = rows, finds, {}, None

    def take(self, read, found, reached, remaining):
        when = "stop" if reached else 20 * read // self.rows
        if self.stop is None and when not in self.covers and (interval := remaining()):
            self.covers[when] = interval[1] <= self.finds - found <= interval[2]
        if reached and self.stop is None:
            self.stop = read / self.rows, found / self.finds

    def figures(self):
        return *self.stop, np.mean([*self.covers.values()]), self.covers.get("stop", True)


def session(options, name, frame, seed):
    """A real session until all are found, even past the stop. Copies count as read, as in ASReview.

    After the last find no ranking matters, so only the goal's rule runs on, unless ``--whole``.
    """
    plan = plan_import(frame, ImportOptions(label_column="label", classes="0,1", find="1"))
    (case,) = make_cases(plan, [seed], len(frame), held_out=0)
    if options.embed:
        key = str(load_newest(Encoder(LIGHT)).encoder)
        if not (kept := options.cache / f"{name}.npy").exists():
            np.save(kept, encode_names(key, frame["text"])[key].astype("f2"))
        settings = replace(case.settings, embed_model=LIGHT)
        case = replace(case, settings=settings, vectors={key: np.load(kept)})
    copies = np.bincount(case.originals, minlength=len(frame))
    truth = case.truth[case.originals]  # a copy takes its original's answer
    looks = Looks(len(frame), truth.sum())

    def done(goal):
        remaining = [*(goal.remaining or {}).values()]
        looks.take(copies[replay.asked].sum(), goal.found, goal.reached, lambda: remaining)
        return (goal.reached or not options.whole) and goal.found == truth.sum()

    with TemporaryDirectory() as folder, replaying(case, Path(folder, "run.qbc")) as replay:
        for row in case.originals[starting_rows(case.truth, seed)].tolist():
            replay.session.label(row, str(truth[row]))
            replay.asked.append(row)
        search_until(replay, done)
        with replay.session.view.read() as tx:
            reading = reading_of(tx, replay.classes.get("1").id)
    follow_rule(reading, [0] * reading.unread, looks, np.random.default_rng(seed))
    finds = np.flatnonzero(np.repeat(truth[replay.asked], copies[replay.asked]))
    return loss(finds, len(frame)), read_for_recall(finds, len(frame)), *looks.figures()


def follow_rule(reading, ranking, looks, rng):
    """The goal's own rule and test on a fixed order of labels, spaced as a session's rounds are."""
    unread, found = dict(enumerate(ranking)), reading.found
    shuffled = iter(rng.permutation(len(ranking)).tolist())
    while looks.stop is None:
        reading = reading._replace(unread=len(unread))
        now, remaining = search_figures(reading, RECALL), partial(estimate_remaining, reading)
        looks.take(looks.rows - len(unread), found, now["reached"], remaining)
        for _ in range(min(30, now["answers_left"] or 30, len(unread))):
            row = next(r for r in (shuffled if now["checking"] else unread) if r in unread)
            if now["checking"]:
                reading.draws.append(Sampled(row, len(unread), found, bool(unread[row])))
            reading.items.append(Read(unread.pop(row), "audit" if now["checking"] else LIKELY))
            found += reading.items[-1].finds
    return looks


def sessions(options):
    options.cache.mkdir(parents=True, exist_ok=True)
    figures = {}
    for name in options.sets:
        frame = read(options.data, name)
        ours = [session(options, name, frame, seed) for seed in options.seeds]
        figures[name] = np.hstack([ours, [*asreview(options, name, frame)]])
        print(name, figures[name].round(4), file=sys.stderr)
    print_sessions(figures)


def print_sessions(figures):
    if len(reviews := [runs for name, runs in figures.items() if name in REVIEWS]) > 1:
        figures = figures | {"the reviews": np.concatenate(reviews)}
    rows = []
    for name, runs in figures.items():
        ours, at_recall, stop, _, covered, at_stop, *peer = runs.mean(axis=0)
        shares = at_recall, peer[1], stop, peer[2], runs[:, 3].min(), covered, at_stop
        cells = [f"{ours:.4f}", f"{peer[0]:.4f}", *(f"{share:.1%}" for share in shares)]
        rows.append([name, *("–" if "nan" in cell else cell for cell in cells)])
    pairs = ["loss", "ASReview", "read at 95%", "ASReview", "read at the stop", "ASReview"]
    print_table(["", *pairs, "least recall", "interval covers", "at the stop"], rows)


def deceived(options):
    table = []
    for name in ("useless", "3 hidden"):
        runs = [session(options, name, deceiving(options.data, name, n), n) for n in options.seeds]
        _, _, stop, recall, *covered = np.transpose(runs)
        shares = (f"{np.mean(each):.1%}" for each in (stop, *covered))
        table.append([name, f"{np.sum(recall < RECALL)} of {len(runs)}", *shares])
    print_table(["", "false stops", "read at the stop", "interval covers", "at the stop"], table)


def risk(options, rows=2000, finds=100):
    def hiding(hidden):
        return lambda rng: [1] * (finds - hidden) + [0] * (rows - finds) + [1] * hidden

    rankings = {
        "perfect": hiding(0),
        "useless": lambda rng: rng.permutation(hiding(0)(rng)).tolist(),
        **{f"{hidden} hidden": hiding(hidden) for hidden in (6, 10, 30)},
    }
    table = []
    for name, ranking in rankings.items():
        orders, runs, peer = [], [], ["–"] * 2
        for rng in map(np.random.default_rng, range(options.runs)):
            orders.append(order := ranking(rng))
            runs.append(
                follow_rule(Reading([], [], rows), order, Looks(rows, finds), rng).figures()
            )
        if options.asreview:  # its test draws nothing, so equal orders need only one run
            orders = [*{*map(tuple, orders[:_PEER_ORDERS])}]
            ends = zip(orders, ask_peer(options, "stops", orders), strict=True)
            stops = [(sum(order[:n]) < RECALL * finds, n / rows) for order, n in ends]
            peer = [f"{mean:.1%}" for mean in np.mean(stops, axis=0)]
        stop, recall, *covered = np.transpose(runs)
        false, share, *covered = (f"{np.mean(x):.1%}" for x in (recall < RECALL, stop, *covered))
        table.append([name, false, peer[0], share, peer[1], *covered])
    header = ["false stops", "buscarpy", "read at the stop", "buscarpy", "interval covers"]
    print_table(["ranking", *header, "at the stop"], table)


if __name__ == "__main__":
    parts = {"sessions": sessions, "deceived": deceived, "risk": risk}
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=parts)
    arguments.add_argument("--sets", nargs="+", default=[*REVIEWS, *THINNED])
    arguments.add_argument("--seeds", type=int, nargs="+", default=range(5))
    arguments.add_argument("--runs", type=int, default=300, help="of each ranking, for the risk")
    arguments.add_argument("--embed", action="store_true")
    arguments.add_argument("--whole", action="store_true", help="a real session up to the stop")
    arguments.add_argument("--asreview", help="a Python that has asreview and buscarpy")
    arguments.add_argument("--cache", type=Path, default=Path("build/finding"))
    chosen = arguments.parse_args()
    parts[chosen.part](chosen)
