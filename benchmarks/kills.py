"""End qbc's work at random moments, then look for damage. Exits with 1 if anything was lost.

For kill -9, each victim is forked from this process, with the libraries loaded, so the kill falls
in the work and not in start-up. The other mishaps befall the real screen, in a pseudo-terminal.
"""

import os
import re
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
from benchmarks.screen_terminal import QBC, Terminal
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
    return [f"kill -9 in {type(scenario).__name__.lower()}", done, labels, damaged]


def hang_up(terminal):
    terminal.close()


def terminate(terminal):
    terminal.process.terminate()


def rename(terminal):
    Path("s.qbc").rename("moved.qbc")
    terminal.send("12121q")


def delete(terminal):
    Path("s.qbc").unlink()
    terminal.send("12121q")


def shown_labels(text):
    found = re.search(r"(\d+) of 1,500 labelled", text)
    return int(found[1]) - 20 if found else 0


def interrupted_screen(mishap, rng):
    """The labels that must be there, and whether they are in the session's file alone."""
    with Terminal([*QBC, "label", "s.qbc"]) as terminal:
        terminal.wait_for(lambda text: "q quit" in text)
        time.sleep(rng.uniform(0, 4))  # from before the first round to after it
        typed = int(rng.integers(5, 40))
        terminal.send("12" * typed)
        wanted = rng.integers(1, 2 * typed)
        terminal.wait_for(lambda text: shown_labels(text) >= wanted)
        quits = mishap in (rename, delete)
        owed = 2 * typed + 5 if quits else shown_labels(terminal.text)
        mishap(terminal)
        if mishap is hang_up:
            terminal.process.wait(60)
        else:
            terminal.wait_for_exit()
    files = list(Path().glob("*.qbc*"))
    alone = shutil.copy(next(path for path in files if path.suffix == ".qbc"), "alone.db")
    return owed, len(files) == 1 and sound(alone) and size(alone)[1] - 20 >= owed


def screen_trials(mishap, template, count, rng):
    results = []
    for _ in range(count):
        enter_copy(template)
        results.append(interrupted_screen(mishap, rng))
    labels, damaged = sum(owed for owed, _ in results), sum(not kept for _, kept in results)
    return [f"{mishap.__name__.replace('_', ' ')} at the screen", count, labels, damaged]


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--kills", type=int, default=40, help="for each of the five activities")
    options.add_argument("--mishaps", type=int, default=10, help="of each kind, at the screen")
    arguments, rng = options.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        (template := Path(folder, "template")).mkdir()
        prepare(template, rng)
        scenarios = [Labeling(), Rounds(), Import(), Add(), Export()]
        results = [trials(each, template, arguments.kills, rng) for each in scenarios]
        for mishap in hang_up, terminate, rename, delete:
            results.append(screen_trials(mishap, template, arguments.mishaps, rng))
    print_table(["mishap", "times", "labels acknowledged", "losses or half-made files"], results)
    sys.exit(any(row[-1] for row in results))


if __name__ == "__main__":
    main()
