import csv
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_storage.files import ReadOptions, open_source
from qbc_tui.cli import main


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a file into the working folder."""
    monkeypatch.chdir(tmp_path)

    def save(content, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture(scope="session")
def read():
    def read(data, **options):
        source = open_source(data, ReadOptions(**options))
        rows = [row for batch in source.batches() for row in batch]
        notices = " ".join(source.notices)
        return SimpleNamespace(names=source.names, rows=rows, notices=notices, **source.understood)

    return read


@pytest.fixture
def run(save, capsys):
    """Run a command line. It must succeed unless ``fails`` is part of its one-line complaint."""

    def run(line, fails=None):
        capsys.readouterr()
        code = main(line.split())
        out, err = capsys.readouterr()
        assert (code != 0) == bool(fails), err
        if fails:
            assert fails in err
            assert err.count("\n") == 1
        return out + err

    return run


@pytest.fixture
def exported(run):
    """The rows of data.qbc's export, read by another reader than ours."""

    def exported(options=""):
        run(f"export data.qbc -o out.csv --force {options}")
        with open("out.csv", encoding="utf-8", newline="") as file:  # noqa: PTH123
            return list(csv.DictReader(file))

    return exported


@pytest.fixture(scope="session")
def reviews():
    """Rows of every kind of column, whose class shows in the text and the price."""
    rng = np.random.default_rng(0)
    good = rng.random(120) < 0.5
    words = np.where(good, "lovely and sturdy", "broken on arrival")
    return pd.DataFrame(
        {
            "id": [f"{n:03}" for n in range(120)],
            "text": [f"It was {w}, says buyer {n}" for n, w in enumerate(words)],
            "price": (rng.random(120) * 20 + 30 * good).round(2),
            "shop": rng.choice(["north", "south", "7"], 120),
            "day": [f"2024-03-{day:02}" for day in rng.integers(1, 29, 120)],
            "truth": np.where(good, "pleased", "angry"),
        }
    )


@pytest.fixture
def trained(save, reviews):
    """data.qbc, with the first 30 of the reviews labelled."""
    reviews.to_csv("data.csv", index=False)
    options = {"classes": ["pleased", "angry"], "ignore": "truth"}
    with Session.create("data.qbc", "data.csv", **options) as session:
        for row in range(30):
            session.label(row, reviews.truth[row])
        yield session
