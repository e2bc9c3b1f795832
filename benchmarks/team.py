"""Eight people label one session at once while some are killed, on SQLite and PostgreSQL.

Each writes a line to its own log once `label` has returned. Every logged label must be in the
session, and no item may have two answers unless the overlap asked for a second.
"""

import multiprocessing
import random
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table
from qbc_labeling import Session
from qbc_labeling.loop.schedule import round_is_due
from qbc_plugin import QbcError

PEOPLE, LABELS, KILLS, ROWS, OVERLAP = 8, 200, 12, 20_000, 0.1
LEASE_SECONDS = 30


def label(where, name, folder):
    log = folder / f"{name}.log"
    done = len(log.read_text().splitlines()) if log.exists() else 0
    with (
        Session.open(where, name, lease_seconds=LEASE_SECONDS) as session,
        log.open("a", buffering=1) as lines,
    ):
        while done < LABELS:
            start = time.perf_counter()
            try:
                item = session.next()
                answer = "high" if item.values["x"] > item.values["y"] else "low"
                session.label(item, answer)
            except QbcError as error:
                with (folder / "errors").open("a") as errors:
                    errors.write(f"{error}\n")
                continue
            lines.write(f"{item.row} {answer} {time.perf_counter() - start}\n")
            done += 1


def train(where):
    with Session.open(where) as session:
        while True:
            with session.store.read() as tx:
                due = round_is_due(tx, session.rounds.snapshots.goal)
            if not (due and session.rounds.run(wait=False)):
                time.sleep(0.2)


def work(where, folder):
    """Run the team to the end. Those who are killed come back, as people would."""
    context, rng = multiprocessing.get_context("fork"), random.Random(0)
    jobs = {f"a{n}": (label, (where, f"a{n}", folder)) for n in range(PEOPLE)}
    jobs |= {f"trainer{n}": (train, (where,)) for n in range(2)}
    running = {}

    def start(name):
        running[name] = context.Process(target=jobs[name][0], args=jobs[name][1])
        running[name].start()

    for name in jobs:
        start(name)
    for kill in range(KILLS):
        while len(logged(folder)) < (kill + 1) * PEOPLE * LABELS / (KILLS + 2):
            time.sleep(0.1)
        victim = rng.choice([name for name, process in running.items() if process.is_alive()])
        running[victim].kill()
        running[victim].join()
        start(victim)
    for name, process in running.items():
        if name.startswith("trainer"):
            process.kill()
        process.join()


def logged(folder):
    return [
        (log.stem, *line.split())
        for log in folder.glob("*.log")
        for line in log.read_text().splitlines()
    ]


def trial(engine, where, folder):
    pool = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["x", "y"])
    with Session.create(where, pool, classes=["low", "high"], force=True) as session:
        session.configure(overlap=OVERLAP)
    start = time.perf_counter()
    work(where, folder)
    seconds = time.perf_counter() - start
    with Session.open(where, read_only=True) as session, session.store.read() as tx:
        events, names, rounds = tx.events.find(["label"]), session.classes, len(tx.rounds.all())
    saved = {(e.annotator, str(e.item_id), names[e.answer[0]]) for e in events}
    asked = Counter((e.item_id, e.reason == "overlap") for e in events)
    acknowledged, errors = logged(folder), folder / "errors"
    waits = 1000 * np.array([float(line[3]) for line in acknowledged])
    return [
        engine,
        len(acknowledged),
        sum(line[:3] not in saved for line in acknowledged),
        sum(count - 1 for count in asked.values()),
        len(errors.read_text().splitlines()) if errors.exists() else 0,
        rounds,
        f"{len(acknowledged) / seconds:.0f}",
        f"{np.median(waits):.0f} / {np.percentile(waits, 99):.0f}",
    ]


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--postgres", help="a URL, whose session is replaced")
    postgres, rows = options.parse_args().postgres, []
    for engine in ["SQLite", "PostgreSQL"] if postgres else ["SQLite"]:
        with tempfile.TemporaryDirectory() as folder:
            where = Path(folder) / "team.qbc" if engine == "SQLite" else postgres
            rows.append(trial(engine, where, Path(folder)))
    header = [
        "engine",
        "labels",
        "lost",
        "unplanned repeats",
        "errors",
        "rounds",
        "labels a second",
    ]
    print_table([*header, "ms a label, median / 99th"], rows)


if __name__ == "__main__":
    main()
