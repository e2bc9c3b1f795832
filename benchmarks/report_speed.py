"""How long `qbc report` takes on 2,000 labels, from the command's start to its end."""

import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import cases_of, median_seconds, parser, print_table
from qbc_labeling.simulation.replay import replaying

SETS = ["optdigits", "adult", "banking77"]
LABELS = 2000


def make_session(data, name, path):
    """Two thirds of the whole file, with as many kept rounds as a person's session would have."""
    (case,) = cases_of(data, name, [0], 10**6)
    with replaying(case, path) as replay:
        for labels in np.geomspace(10, LABELS, 24).round():
            replay.label_up_to(labels)
            replay.session.retrain()


def seconds(*arguments):
    command = [sys.executable, "-m", "qbc_tui", "report", *arguments]
    run = partial(subprocess.run, command, check=True, capture_output=True)
    used = sum(os.times()[2:4])
    return f"{median_seconds(run, repeats=1):.1f} ({sum(os.times()[2:4]) - used:.1f})"


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--cache", type=Path, help="a folder that keeps the sessions")
    options.add_argument("--sets", nargs="+", default=SETS)
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    with TemporaryDirectory() as scratch:
        for name in arguments.sets:
            path = (arguments.cache or Path(scratch)) / f"{name}.qbc"
            if not path.exists():
                make_session(arguments.data, name, path)
            rows.append([name, seconds(path), seconds(path, "-o", Path(scratch) / f"{name}.html")])
    print_table(["session", "terminal, s (of CPU)", "HTML, s (of CPU)"], rows)
