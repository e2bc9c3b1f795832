"""Made the models in ``tests/fixtures/released/``, with the released commit f78408b installed.

They stand for files on users' disks, so a failing test is never mended by making them again.

    python tests/released/make_models.py FOLDER
"""

import json
import pickle
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import sklearn
import skops.io
from sklearn.ensemble import BaggingClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from qbc_labeling import CommitteeClassifier, Session, load_model
from qbc_plugin import ActiveLearner, Committee, logistic_disagreement, members_of
from qbc_pruning import PrunedStrategy, prune

WORDS = {"cold": ["ice", "snow", "frost"], "hot": ["sun", "fire", "heat"], "wet": ["rain", "fog"]}
NEW = 12  # rows that no model has seen


def table(count, rng):
    size, colour = rng.normal(size=count).round(2), rng.choice(["red", "green", "blue"], count)
    days = rng.integers(365, size=count)
    frame = pd.DataFrame(
        {
            "size": np.where(rng.random(count) < 0.15, np.nan, size),
            "colour": np.where(rng.random(count) < 0.15, None, colour),
            "day": (np.datetime64("2024-01-01") + days).astype(str),
        }
    )
    label = np.where((size > 0) ^ (days > 180), "small", np.where(colour == "red", "mid", "tall"))
    return frame, label


def texts(count, rng):
    label, every = rng.choice([*WORDS], count), [word for some in WORDS.values() for word in some]
    lines = [" ".join([*rng.choice(WORDS[name], 2), *rng.choice(every, 2)]) for name in label]
    return pd.DataFrame({"text": lines}), label


def exported(folder, scratch, rng):
    """Yield each exported model's file name, the model, and new rows."""
    text = {"text_column": "text"}
    for name, make, options in [
        ("table", table, {}),
        ("table-trees", table, {}),
        ("table-bagged", table, {}),
        ("text", texts, text),
        ("text-embedded", texts, text | {"embed": True}),
    ]:
        (frame, label), path = make(70, rng), scratch / f"{name}.qbc"
        known = frame.assign(label=np.where(frame.index < 50, label, None))
        with Session.create(path, known, label_column="label", **options) as session:
            session.retrain()
            session.export_model(folder / f"{name}.skops", force=True)
        # No session exports bagged trees, but its pipeline can be refitted with them.
        if name == "table-bagged":
            model = load_model(folder / f"{name}.skops")
            model.set_params(committee__estimator__committee="trees").fit(frame, label)
            skops.io.dump(model, folder / f"{name}.skops", compression=zipfile.ZIP_DEFLATED)
        rows = json.loads(make(NEW, rng)[0].to_json(orient="records"))
        yield f"{name}.skops", load_model(folder / f"{name}.skops"), rows


def pickled(folder, rng):
    """Yield each pickle's file name, the model, and new rows."""
    X = rng.normal(size=(120 + NEW, 3)).round(2)
    y = np.array(["a", "b", "c"])[np.argmax(X + rng.normal(size=X.shape), axis=1)]
    seen, pool = (X[:40], y[:40]), X[40:120]
    forest = RandomForestClassifier(15, random_state=0).fit(*seen)
    extra = ExtraTreesClassifier(15, random_state=0).fit(*seen)
    bagging = BaggingClassifier(LogisticRegression(), 15, random_state=0).fit(*seen)
    learners = [
        ActiveLearner(LogisticRegression(), bootstrap_init=True, random_state=seed)
        for seed in range(8)
    ]
    committee = Committee(learners, PrunedStrategy(size=2)).fit(*seen)
    for name, model in {
        "tree": DecisionTreeClassifier(random_state=0).fit(*seen),
        "forest": prune(forest, pool, size=4),
        "forest-weighted": prune(forest, pool, size=4, weighted=True),
        "extra-trees-weighted": prune(extra, pool, size=4, weighted=True),
        "linear-bagging-weighted": prune(bagging, pool, size=4, weighted=True),
        "linear-list-weighted": prune(bagging.estimators_, pool, size=4, weighted=True),
        "linear-modal-weighted": prune(committee, pool, size=4, weighted=True),
        "committee": CommitteeClassifier(prune=False).fit(*seen, X_unlabelled=pool),
    }.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        yield f"{name}.pickle", model, X[120:].tolist()


def answers(model, rows):
    found = {"disagreement": logistic_disagreement(model, rows).round(7).tolist()}
    if isinstance(model, list):
        return found | {"probabilities": members_of(model).mean(rows).round(7).tolist()}
    return found | {
        "probabilities": model.predict_proba(rows).round(7).tolist(),
        "classes": model.classes_.tolist(),
        "predictions": model.predict(rows).tolist(),
    }


def main(folder):
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as scratch:
        for name, model, rows in [*exported(folder, Path(scratch), rng), *pickled(folder, rng)]:
            found = {"scikit-learn": sklearn.__version__, "rows": rows, **answers(model, rows)}
            lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in found.items())
            (folder / name).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
