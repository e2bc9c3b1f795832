"""How few labels images and embedded texts need, beside logistic regression on the same vectors."""

import hashlib
import json
import tarfile
import warnings
from functools import cache, partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import TEXTS, parser, print_table, read
from benchmarks.curves import BATCH, gain, session
from qbc_labeling.encoders import defaults, loading
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.planning import plan_import
from qbc_labeling.simulation.cases import make_cases

ROWS = 3000
CHECKPOINTS = range(BATCH, 201, BATCH)
SETS = {"images": ["flowers", "neu-steel", "cifar10"], "text": ["mr-polarity", *TEXTS]}
ENCODERS = {
    "images": {"default": defaults.IMAGES},
    "text": {
        "default": defaults.ENGLISH,
        "e5": defaults.ENGLISH[0],
        "MiniLM": defaults.ENGLISH[1],
        "multilingual": defaults.MULTILINGUAL,
    },
}
METHODS = {
    "qbc": partial(session, None),
    "peer": partial(peers.on_vectors, centred=False),
    "centred peer": partial(peers.on_vectors, centred=True),
}


class Remembering:
    """A model that encodes each input once, in this run or in any with the same ``--keep``."""

    def __init__(self, keep, start, encoder, files):
        self._model = start(encoder, files)
        self.width, self.side = self._model.width, self._model.side
        self._path = keep / f"{encoder.title}-{encoder.revision}.vectors"
        self._record = np.dtype([("digest", "V16"), ("vector", "<f4", self.width)])
        saved = np.fromfile(self._path, self._record) if self._path.exists() else ()
        self._known = {bytes(digest): vector for digest, vector in saved}

    def encode(self, inputs):
        digests = [*map(digest_of, inputs)]
        if new := {d: x for d, x in zip(digests, inputs, strict=True) if d not in self._known}:
            made = [*zip(new, self._model.encode([*new.values()]), strict=True)]
            self._known.update(made)
            with self._path.open("ab") as file:
                np.array(made, self._record).tofile(file)
        return np.array([self._known[digest] for digest in digests])


def digest_of(each):
    content = each.encode() if isinstance(each, str) else each.tobytes()
    return hashlib.blake2b(content, digest_size=16).digest()


def cases_of(options, part, name, models):
    if part == "images":
        if not (source := options.keep / name).exists():
            with tarfile.open(options.data / "images" / f"{name}.tar") as archive:
                archive.extractall(source, filter="data")
        given = ImportOptions(label_column="folder", image_model=models)
    else:
        # The seeds split one sample, since each further text would have to be encoded.
        frame, labels = read(options.data, name)
        source = frame.assign(label=labels).sample(frac=1, random_state=0)[:ROWS]
        given = ImportOptions(label_column="label", embed_model=models)
    cases = make_cases(plan_import(source, given), range(options.seeds), ROWS)
    if not cases[0].vectors:
        raise SystemExit("The encoders could not be loaded.")
    return cases


def run(options, part):
    """The accuracy at every checkpoint of every run. Runs in ``--keep`` are not repeated."""
    rows = []
    names = [name for name in SETS[part] if name in (options.sets or [name])]
    for name, encoder in product(names, [e for e in ENCODERS[part] if e in options.encoders]):
        cases = cache(partial(cases_of, options, part, name, ENCODERS[part][encoder]))
        for method, seed in product(options.methods, range(options.seeds)):
            if not (saved := options.keep / f"{name}-{encoder}-{method}-{seed}.json").exists():
                case = cases()[seed]
                steps = METHODS[method](case, CHECKPOINTS)
                saved.write_text(json.dumps([np.mean(p == case.test_truth) for _, p in steps]))
            for labels, share in zip(CHECKPOINTS, json.loads(saved.read_text()), strict=True):
                rows.append((name, f"{method}, {encoder}", seed, labels, 100 * share))
    return pd.DataFrame(rows, columns=["data", "method", "seed", "labels", "accuracy"])


def report(runs):
    scores = runs.pivot_table("accuracy", ["data", "seed"], "method", sort=False)
    means = scores.groupby("data", sort=False).mean()
    means.loc["mean"] = means.mean()
    print_table(["curve score", *means.index], means.T.round(1).itertuples())
    early = runs[runs["labels"] == 50].pivot_table("accuracy", "method", "data", sort=False)
    print_table(["accuracy at 50 labels", *early], early.round(1).itertuples())
    leads = [
        (f"{ours} − {other}", gain(scores, ours, other))
        for ours, other in product(scores, scores)
        if ours.startswith("qbc") and ours != other
        if ours == "qbc, default" or ours.split(", ")[1] == other.split(", ")[1]
    ]
    print_table(["lead", "points"], leads)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--parts", nargs="+", choices=SETS, default=SETS)
    arguments.add_argument("--sets", nargs="+")
    arguments.add_argument("--encoders", nargs="+", default=[*ENCODERS["text"]])
    arguments.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments.add_argument("--seeds", type=int, default=5)
    arguments.add_argument("--keep", type=Path, help="a folder for vectors and finished runs")
    options = arguments.parse_args()
    warnings.filterwarnings("ignore", "The number of unique classes")  # 77 classes, few labels
    with TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        options.keep.mkdir(parents=True, exist_ok=True)
        with patch.object(loading, "_start", partial(Remembering, options.keep, loading._start)):
            for part in options.parts:
                if len(runs := run(options, part)):
                    report(runs)


if __name__ == "__main__":
    main()
