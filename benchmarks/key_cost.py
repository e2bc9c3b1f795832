"""What a key press costs with many labels, and on a PostgreSQL server that is far away."""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table
from benchmarks.proxy import Proxy
from benchmarks.screen_speed import label_items, row_on, summary
from benchmarks.screen_terminal import QBC, Terminal
from qbc_labeling import Session
from qbc_tui.state import ScreenState

ROWS, LABELS = 120_000, (100, 100_000)


def make_session(where, rows, labels):
    """The labelled rows come first. Returns the key that labels each row."""
    pool = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["x", "y"])
    keys = np.where(pool["x"] > pool["y"], "1", "2")
    pool["label"], pool["mark"] = pd.Series(keys[:labels]), [f"#{row}#" for row in range(rows)]
    Session.create(where, pool, label_column="label", show_column="mark", force=True).close()
    return keys


def costs(places, count):
    """For each session in turn, the milliseconds of CPU and by the clock that an answer takes."""
    states = [ScreenState(Session.open(place)) for place in places]
    times = []
    for state in states:
        state.refresh()
    for _ in range(count):
        for state in states:
            start = np.array([time.process_time(), time.perf_counter()])
            assert state.do(lambda state=state: state.label("1")) is None
            times.append([time.process_time(), time.perf_counter()] - start)
    for state in states:
        state.session.close()
    return 1000 * np.reshape(times, (count, len(states), 2)).mean(axis=0)


def time_screen(url, latency, count):
    keys = make_session(url, 10_000, 200)
    with Proxy(url, latency) as proxy, Terminal([*QBC, "label", proxy.url]) as terminal:
        terminal.wait_for(lambda text: row_on(text) is not None and "round 1" in text)
        measured = label_items(terminal, keys.__getitem__, count, pause=0.7)
        terminal.send("q")
        terminal.wait_for_exit()
    return summary(f"{1000 * latency:.0f} ms", *measured)


def main():
    options = parser(__doc__, data=False)
    options.add_argument("--postgres", help="a URL, where the sessions key_cost_* are replaced")
    options.add_argument("--keys", type=int, default=100)
    options.add_argument("--only", choices=["labels", "latency"])
    given, rows = options.parse_args(), []
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        engines = {"SQLite": [Path(folder) / f"{labels}.qbc" for labels in LABELS]}
        if given.postgres:
            engines["PostgreSQL"] = [f"{given.postgres}?session=key_cost_{n}" for n in LABELS]
        for engine, places in engines.items() if given.only != "latency" else ():
            for place, labels in zip(places, LABELS, strict=True):
                make_session(place, ROWS, labels)
            for labels, (cpu, clock) in zip(LABELS, costs(places, given.keys), strict=True):
                rows.append([engine, f"{labels:,}", f"{cpu:.1f}", f"{clock:.1f}"])
    print_table(["engine", "labels", "CPU, ms", "clock, ms"], rows)
    if given.postgres and given.only != "labels":
        url = f"{given.postgres}?session=key_cost_screen"
        rows = [time_screen(url, latency, given.keys) for latency in (0, 0.03)]
        print_table(["round trip", "keys", "in a round", "median ms", "99th", "worst"], rows)


if __name__ == "__main__":
    main()
