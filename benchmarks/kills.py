"""kill -9 at random moments of labeling, rounds, import, add and export, then look for damage.

Each victim is forked from this process, with the libraries loaded, so the kill falls in the work
and not in start-up. Exits with 1 if anything was lost.
"""

import os
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table
from qbc_labeling import Session
from qbc_storage.files import open_source

ROWS = 1500


def sound(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def size(path):
    with Session.open(path) as session:
        return session.status().items, session.status().labelled


class Labeling:
    """Every label whose call returned must be there, and at most one more."""

    labels, train = 40, False

    def work(self, acknowledge):
        with Session.open("s.qbc") as session:
            for _ in range(self.labels):
                item = session.next()
                session.label(item, "ab"[item.row % 2])
                acknowledge(item.row)
                if self.train:
                    session.retrain()

    def survived(self, acknowledged):
        with Session.open("s.qbc") as session:
            session.export("labels.csv", labelled=True)
            saved = pd.read_csv("labels.csv").query("qbc_source == 'human'")
            goes_on = session.next() is not None
        right = saved[saved.qbc_label == saved.id.map(lambda row: "ab"[row % 2])]
        kept = set(acknowledged) <= set(right.id) and len(saved) <= len(acknowledged) + 1
        return kept and goes_on and sound("s.qbc")


class Rounds(Labeling):
    labels, train = 3, True


class Import:
    """The session is absent or whole."""

    def work(self, acknowledge):
        Session.create("new.qbc", "more.csv", label_column="y").close()

    def survived(self, acknowledged):
        return not Path("new.qbc").exists() or (size("new.qbc") == (ROWS, 20) and sound("new.qbc"))


class Add:
    """The session has all of the new rows and labels, or none."""

    def work(self, acknowledge):
        with Session.open("s.qbc") as session:
            session.add("more.csv")

    def survived(self, acknowledged):
        return size("s.qbc") in [(ROWS, 20), (2 * ROWS, 40)] and sound("s.qbc")


class Export:
    """Each file is the earlier export or the whole new one."""

    names = ("out.csv", "out.jsonl", "out.parquet", "out.xlsx")

    def work(self, acknowledge):
        with Session.open("s.qbc", read_only=True) as session:
            for name in self.names:
                session.export(name, force=True)

    def survived(self, acknowledged):
        new = [name for name in self.names if Path(name).read_bytes() != b"earlier"]
        whole = all(sum(map(len, open_source(name).batches())) == ROWS for name in new)
        return whole and size("s.qbc") == (ROWS, 20)


def prepare(folder, rng):
    for start, name in [(0, "data.csv"), (ROWS, "more.csv")]:
        frame = pd.DataFrame(rng.normal(size=(ROWS, 4)).round(4), columns=list("pqrs"))
        frame = frame.assign(id=range(start, start + ROWS), y=["a", "b"] * 10 + [""] * (ROWS - 20))
        frame.to_csv(folder / name, index=False)
    Session.create(folder / "s.qbc", folder / "data.csv", label_column="y").close()
    for name in Export.names:
        (folder / name).write_bytes(b"earlier")


def run(scenario, delay):
    """The rows that a forked worker acknowledged, and whether the kill caught it at work."""
    reading, writing = os.pipe()
    if not (victim := os.fork()):
        code = 1
        try:
            scenario.work(lambda row: os.write(writing, b"%d " % row))
            code = 0
        finally:
            os._exit(code)
    os.close(writing)
    if delay is not None:
        time.sleep(delay)
        os.kill(victim, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(victim, 0)[1])
    with os.fdopen(reading) as pipe:
        acknowledged = list(map(int, pipe.read().split()))
    if code > 0:
        sys.exit(f"{type(scenario).__name__} failed without being killed.")
    return acknowledged, code < 0


def enter_copy(template):
    os.chdir(template)
    shutil.rmtree(template.with_name("trial"), ignore_errors=True)
    os.chdir(shutil.copytree(template, template.with_name("trial")))


def trials(scenario, template, kills, rng):
    enter_copy(template)
    scenario.work(lambda row: None)  # loads what the work needs, for the forks to inherit
    enter_copy(template)
    start = time.perf_counter()
    run(scenario, None)
    seconds = time.perf_counter() - start
    done = labels = damaged = 0
    while done < kills:
        enter_copy(template)
        acknowledged, killed = run(scenario, rng.uniform(0, seconds))
        if killed:
            done += 1
            labels += len(acknowledged)
            damaged += not scenario.survived(acknowledged)
        else:
            seconds *= 0.9
    return [type(scenario).__name__.lower(), done, labels, damaged]


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--kills", type=int, default=40, help="for each of the five activities")
    kills, rng = options.parse_args().kills, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        (template := Path(folder, "template")).mkdir()
        prepare(template, rng)
        scenarios = [Labeling(), Rounds(), Import(), Add(), Export()]
        results = [trials(scenario, template, kills, rng) for scenario in scenarios]
    print_table(["during", "kills", "labels acknowledged", "losses or half-made files"], results)
    sys.exit(any(row[-1] for row in results))


if __name__ == "__main__":
    main()
