import os
import subprocess
import sys
from pathlib import Path

import pytest

from qbc_storage.files import atomic_path

KILLED_WHILE_WRITING = """
import os
from qbc_storage.files import atomic_path
with atomic_path("data.csv", force=True) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), 9)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the victims are forked")
def test_kills_at_random_moments_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "1", "--mishaps", "0"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("| 1 |") >= 5


def test_the_next_write_clears_away_a_killed_one(save):
    path = save("earlier")
    subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING])
    assert path.read_text() == "earlier"
    assert len(list(Path().iterdir())) == 2
    with atomic_path("a.csv"), atomic_path("b.csv"):
        pass
    assert sorted(file.name for file in Path().iterdir()) == ["a.csv", "b.csv", "data.csv"]
