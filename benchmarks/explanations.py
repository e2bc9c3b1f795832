"""Whether removing what an explanation names changes a prediction more than removing other things.

The test is made through the exported model. A word is deleted, and a cell is replaced by that of
a random row.
"""

import re
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import load, parser, print_table
from qbc_labeling import Session, load_model

SETS = ["adult", "spambase", "pendigits", "sms-spam", "trec", "ag-news-test"]
REMOVED, REPEATS = 3, 10


def without(frame, row, names, rng):
    cells = frame.iloc[row].to_dict()
    if "text" in cells:
        for word in names:
            pattern = rf"\b{re.escape(word)}\b" if word[0].isalnum() else re.escape(word)
            cells["text"] = re.sub(pattern, " ", cells["text"], flags=re.IGNORECASE)
        return cells
    return cells | frame.iloc[rng.integers(len(frame))][names].to_dict()


def random_names(frame, row, count, rng):
    names = (
        sorted(set(re.findall(r"\w+", frame["text"][row].lower()))) if "text" in frame else frame
    )
    return rng.permutation([*names])[:count].tolist()


def changes(model, frame, explanations, choose, rng):
    """The mean fall in the predicted class's probability, and the share of changed predictions."""
    each = [e for e in explanations for _ in range(REPEATS)]
    after = model.predict_proba(pd.DataFrame([without(frame, e.row, choose(e), rng) for e in each]))
    columns = [list(model.classes_).index(e.prediction) for e in each]
    falls = [e.confidence for e in each] - after[np.arange(len(each)), columns]
    return 100 * falls.mean(), np.mean(after.argmax(axis=1) != columns)


def export_seconds(session, path, **options):
    start = time.process_time()
    session.export(path, force=True, **options)
    return time.process_time() - start


def measure(given, name, folder):
    frame, labels = load(given.data, name, given.rows)
    rng, options = np.random.default_rng(0), {"embed_model": given.embed_model}
    with Session.create(folder / f"{name}.qbc", frame, classes=sorted(set(labels)), **options) as s:
        for count in range(1, given.labels + 1):
            item = s.next()
            s.label(item, labels[item.row])
            if count % 25 == 0:
                s.retrain()
        s.export_model(folder / f"{name}.skops")
        plain = export_seconds(s, folder / "out.csv", predictions=True)
        in_export = (export_seconds(s, folder / "out.csv", explain=True) - plain) / len(frame)
        rows = np.flatnonzero(s.to_frame()["qbc_label"].isna())[: given.explained]
        start = time.process_time()
        explanations = [s.explain(row) for row in rows]
        alone = (time.process_time() - start) / len(rows)

    def named(explanation):
        return [feature.name for feature in explanation.features[:REMOVED]]

    def as_many(explanation):
        return random_names(frame, explanation.row, len(named(explanation)), rng)

    model = load_model(folder / f"{name}.skops")
    (fall, flips), (usual_fall, usual_flips) = (
        changes(model, frame, explanations, choose, rng) for choose in (named, as_many)
    )
    return [
        name,
        f"{np.mean([bool(e.features) for e in explanations]):.0%}",
        f"{fall:.1f} / {usual_fall:.1f}",
        f"{flips:.0%} / {usual_flips:.0%}",
        f"{1000 * alone:.0f}",
        f"{1000 * in_export:.1f}",
    ]


def main():
    options = parser(__doc__)
    options.add_argument("--sets", nargs="+", default=SETS)
    options.add_argument("--rows", type=int, default=2000)
    options.add_argument("--labels", type=int, default=200)
    options.add_argument("--explained", type=int, default=100, help="unlabelled rows to test")
    options.add_argument("--embed-model", help="for sets of text")
    given = options.parse_args()
    header = ["set", "rows with a reason", "points lost, named / random", "class changes"]
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(given, name, Path(folder)) for name in given.sets]
    print_table([*header, "CPU ms, one row", "CPU ms a row, export"], rows)


if __name__ == "__main__":
    main()
