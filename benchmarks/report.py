"""What the report claims on simulated sessions, against what is true of them."""

import json
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.common import parser, print_table
from benchmarks.report_sessions import SESSIONS, runs_of
from qbc_reporting import build_report

# The report's constants were fitted on the seeds 0 and 1, and not on optdigits. Those that name
# the most confused pair, and the least evidence for a cause, were chosen on these seeds.
SETS = [
    "pendigits", "segment", "vehicle", "splice", "spambase", "phoneme", "satimage-train", "magic",
    "optdigits", "trec",
]  # fmt: skip
SEEDS = [2, 3]
CAUSES = ["variance", "noise", "bias"]
LITTLE_ERROR = 0.05


def reported(data, names, seeds, cache):
    for name in names:
        for seed in seeds:
            for run in runs_of(data, name, seed, ["mixed", "trees"], SESSIONS, cache):
                (report,) = build_report(run.pop("path")).to_dict()["sessions"]
                yield run | {"report": report}


def covers(figure, value):
    return figure["low"] - 1e-9 <= value <= figure["high"] + 1e-9


def share(flags):
    flags = [*flags]
    return f"{np.mean(flags):.0%} of {len(flags):,}" if flags else ""


def is_right(run):
    limit = run["report"]["diagnosis"]["limit"]
    if limit == "little":
        return 1 - run["right_above"]["0.0"] <= LITTLE_ERROR
    return limit == max(CAUSES, key=run["parts"].get)


def show_causes(runs):
    groups = {"all": runs}
    for key in ("condition", "committee"):
        for run in runs:
            groups.setdefault(run[key], []).append(run)
    rows = []
    for name, group in groups.items():
        said = [run["report"]["diagnosis"] for run in group]
        counts = [sum(d["limit"] == limit for d in said) for limit in (*CAUSES, "little", None)]
        named = [run for run, d in zip(group, said, strict=True) if d["limit"]]
        slips = [sum(d["slips"] == word for d in said) for word in ("likely", "possible")]
        rows.append([name, *counts, share(map(is_right, named)), *slips])
    header = ["sessions", *CAUSES, "little", "can't tell", "right", "slips likely", "possible"]
    print_table(header, rows)
    rows = []
    for cause in CAUSES:
        named = [run for run in runs if run["report"]["diagnosis"]["limit"] == cause]
        true = sum(max(CAUSES, key=run["parts"].get) == cause for run in runs)
        pairs = [
            (parts[cause], max(run["parts"][cause], 0))
            for run in runs
            if (parts := run["report"]["diagnosis"]["parts"])
        ]
        miss = 100 * np.mean([abs(said["estimate"] - value) for said, value in pairs])
        covered = share(covers(*pair) for pair in pairs)
        rows.append([cause, true, share(map(is_right, named)), f"{miss:.1f}", covered])
    print_table(["cause", "true in", "right when named", "part off by", "range covers"], rows)


def show_totals(runs):
    rows = []
    for number, run in enumerate(runs):
        report, confused = run["report"], run["confused"]
        for k, found in enumerate(report["classes"]):
            total, true = found["total"], run["totals"][k]
            misses = abs(total["estimate"] - true), abs(run["predicted"][k] - true)
            rows.append((number, run["condition"], k in confused, covers(total, true), *misses))
    table = pd.DataFrame(rows, columns=["run", "condition", "confused", "covers", "miss", "plain"])
    groups = {"all": table, "the two most confused": table[table.confused]}
    groups |= dict([*table.groupby("condition")])
    rows = [
        [
            name,
            share(part.covers),
            share(part.groupby("run").covers.all()),
            f"{part.miss.mean():.0f}",
            f"{part.plain.mean():.0f}",
        ]
        for name, part in groups.items()
    ]
    print_table(["totals", "covered", "runs with all covered", "off by", "predictions"], rows)


def with_confused_pair(run):
    names = [found["name"] for found in run["report"]["classes"]]
    errors = [c for c in run["report"]["latest"]["confusion"] if c["label"] != c["predicted"]]
    worst = max(errors, key=lambda cell: cell["rows"], default={})
    return run | {"confused": [names.index(worst[end]) for end in ("label", "predicted") if worst]}


def show_confusions(runs):
    """Whether the two classes that the report names are those with most errors between them."""
    runs, right = [run for run in runs if len(run["report"]["classes"]) > 2], []
    for run in runs:
        if pair := run["report"]["latest"]["most_confused"]:
            names = [found["name"] for found in run["report"]["classes"]]
            between = np.triu(np.add(run["confusion"], np.transpose(run["confusion"])), 1)
            right.append(between[*sorted(map(names.index, pair))] == between.max())
    print_table(["sessions", "most confused pair is right"], [[len(runs), share(right)]])


def show_confidence(runs):
    rows = []
    for condition in dict.fromkeys(run["condition"] for run in runs):
        group = [run for run in runs if run["condition"] == condition]
        levels = [[t for t in r["report"]["latest"]["thresholds"] if t["accuracy"]] for r in group]
        best = [
            (found[-1]["accuracy"], run["right_above"][str(found[-1]["confidence"])])
            for run, found in zip(group, levels, strict=True)
        ]
        said, true = np.mean([(figure["estimate"], value) for figure, value in best], axis=0)
        told = share(len(found) > 1 for found in levels)
        signs = share(any(s["words"] or s["columns"] for s in r["report"]["signs"]) for r in group)
        leaks = share(bool(run["report"]["leaks"]) for run in group)
        covered = share(covers(*pair) for pair in best)
        rows.append([condition, told, f"{said:.0%}", f"{true:.0%}", covered, signs, leaks])
    header = ["sessions", "levels given", "best level", "truly", "covered", "signs", "leaks"]
    print_table(header, rows)


def show_terms(runs):
    rows = []
    for name in ("general", "domingos", "kohavi_wolpert", "breiman_1", "breiman_2"):
        for term in ("bias", "variance"):
            true = np.array([run["terms"][name][term] for run in runs])
            said = [
                r["report"]["latest"]["decompositions"]["definitions"][name][term] for r in runs
            ]
            # The median is the best constant there is, chosen knowing the answers.
            guesses = [figure["estimate"] for figure in said], np.median(true)
            misses = [f"{100 * np.abs(guess - true).mean():.1f}" for guess in guesses]
            rows.append([f"{name} {term}", *misses, share(map(covers, said, true))])
    print_table(["term", "off by (points)", "best constant", "covered"], rows)


def show(runs):
    real = [run for run in runs if "parts" in run]  # coin tosses have no cause to find
    show_causes(real)
    show_totals([*map(with_confused_pair, real)])
    show_confusions(real)
    show_confidence(runs)
    show_terms(real)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    options.add_argument("--cache", type=Path, help="a folder that keeps the sessions")
    options.add_argument("--sets", nargs="+", default=SETS)
    arguments = options.parse_args()
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        cache = arguments.cache or Path(scratch)
        cache.mkdir(exist_ok=True)
        runs = [*reported(arguments.data, arguments.sets, arguments.seeds, cache)]
        (cache / "reports.json").write_text(json.dumps(runs))
    show(runs)
