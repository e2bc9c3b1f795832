"""qbc's public surface as lines of text, found through public names alone.

A line is a Python name with any signature, a command's flag, a JSON key or an export's column.
``tests/fixtures/released/surface.txt`` is what this printed with the released commit f78408b
installed:

    python tests/released/surface.py
"""

import ast
import csv
import importlib
import inspect
import io
import json
import re
import runpy
import sys
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import qbc_labeling
import qbc_plugin
import qbc_pruning
import qbc_reporting

PAGE = Path(__file__).parents[2] / "docs" / "api.md"
PACKAGES = [
    f"qbc_{name}" for name in ("labeling", "plugin", "pruning", "reporting", "storage", "tui")
]
INTERNAL_ARGUMENTS = {
    "CommitteeClassifier.fit": {"audited", "names"},
    "browse.search": {"cancelled"},
}
NAMED_BY_DATA = {"classes", "by_reason", "strategies"}  # JSON objects whose keys vary


def listed():
    """The entries of the API page: the code in the first column of its tables of names."""
    tables = re.findall(r"^\| name \|.*\n((?:\|.*\n)+)", PAGE.read_text(encoding="utf-8"), re.M)
    cells = [row.split("|")[1] for table in tables for row in table.splitlines()]
    return [entry for cell in cells for entry in re.findall(r"`([^`]+)`", cell)]


def exported():
    modules = map(importlib.import_module, PACKAGES)
    return {name: getattr(module, name) for module in modules for name in module.__all__}


def described(entries, objects):
    """Those of ``entries`` that exist, with today's signature for each that has one."""
    names = exported()
    for entry in entries:
        name, called, _ = entry.partition("(")
        owner, _, member = name.rpartition(".")
        if hasattr(objects.get(owner), member) if owner else name in names:
            value = getattr(objects[owner], member) if owner else names[name]
            yield name + (_signature(name, value) if called and callable(value) else "")


class _Source(str):
    __repr__ = str.__str__


def _signature(name, function):
    def plain(parameter):
        default = parameter.default
        if inspect.isfunction(default):
            default = _Source(default.__name__.replace("<lambda>", "..."))
        elif isinstance(default, str):
            default = _Source(json.dumps(default))
        return parameter.replace(annotation=parameter.empty, default=default)

    parameters = inspect.signature(function).parameters.values()
    internal = INTERNAL_ARGUMENTS.get(name, ())
    return str(inspect.Signature([plain(p) for p in parameters if p.name not in internal]))


def broken(released, today):
    """The lines of ``released`` that a program can no longer rely on, given ``today``."""
    signatures = {line.partition("(")[0]: line for line in today}
    return [
        line
        for line in released
        if (name := line.partition("(")[0]) not in signatures
        or (name != line and not _takes_every_call(signatures[name], line))
    ]


def _takes_every_call(new, old):
    if "(" not in new:
        return False
    new, old = _arguments(new), _arguments(old)
    for name, (position, keyword, default) in old.items():
        if name not in new:
            return False
        now_at, by_keyword, now_default = new[name]
        if position not in (None, now_at) or keyword > by_keyword:
            return False
        if default not in (None, now_default):
            return False
    added = [new[name] for name in new.keys() - old.keys() if name[0] != "*"]
    # Before *args, a new positional argument would take the first of them.
    return all(default and (at is None or "*" not in old) for at, _, default in added)


def _arguments(line):
    """name → position or None, whether it can be a keyword, and its default's source or None."""
    found = ast.parse(f"def f({line.partition('(')[2]}: pass").body[0].args
    ordered = found.posonlyargs + found.args
    defaults = [None] * (len(ordered) - len(found.defaults)) + found.defaults + found.kw_defaults
    arguments = {
        each.arg: (
            at if at < len(ordered) else None,
            at >= len(found.posonlyargs),
            default and ast.unparse(default),
        )
        for at, (each, default) in enumerate(zip(ordered + found.kwonlyargs, defaults, strict=True))
    }
    stars = {"*": found.vararg, "**": found.kwarg}
    return arguments | {star: (None, False, None) for star, there in stars.items() if there}


def qbc(line):
    with patch.object(sys, "argv", ["qbc", *line.split()]), redirect_stdout(io.StringIO()) as out:
        try:
            runpy.run_module("qbc_tui", run_name="__main__")
        except SystemExit as ended:
            assert not ended.code, line  # noqa: PT017
    return out.getvalue()


def commands():
    def section(text, title):
        body = text.partition(f"\n{title}:\n")[2].partition("\n\n")[0]
        return re.findall(r"^  (\S.*?)(?:  |$)", body, re.M)

    for command in ["", *section(qbc("--help"), "Commands")]:
        text, prefix = qbc(f"{command} --help"), f"qbc {command}".strip()
        yield prefix
        for position, _ in enumerate(section(text, "Arguments"), 1):
            yield f"{prefix} ARGUMENT_{position}"
        for option in section(text, "Options"):
            words = [word for word in re.split(r"[ ,]+", option) if word != "/"]
            flags = [word for word in words if word.startswith("-")]
            yield from (f"{prefix} {flag}" + " VALUE" * (flags != words) for flag in flags)


def keys(value, path, vary=False):
    if isinstance(value, list):
        for each in value:
            yield from keys(each, f"{path}[]")
    elif isinstance(value, dict):
        for key, each in value.items():
            yield (inner := f"{path}.{'*' if vary else key}")
            yield from keys(each, inner, key in NAMED_BY_DATA)


def outputs():
    """JSON keys and exported columns, from the files that `objects` leaves."""
    for command, rest in [
        ("status", "team.qbc"),
        ("report", "team.qbc whole.qbc"),
        ("report", "team.qbc --vary-features --vary-members"),
        ("simulate", "whole.csv --label-column label --budget 12 --seeds 2"),
    ]:
        yield from keys(json.loads(qbc(f"{command} {rest} --json")), f"qbc {command} --json: ")
    for command, line in [
        ("export", "export team.qbc --predictions --notes"),
        ("export --history", "export team.qbc --history"),
        ("predict", "predict team.qbc whole.csv"),
    ]:
        qbc(f"{line} -o out.csv --force")
        header = next(csv.reader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()))
        yield from (f"qbc {command}: column {name}" for name in header if name.startswith("qbc_"))


def objects():
    """An example of each kind of object that the page lists attributes of, by its name there."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)).round(3)
    y = np.where((X[:, 0] > 0) ^ (rng.random(200) < 0.15), "yes", "no")
    frame = pd.DataFrame(X, columns=["a", "b"])
    frame.assign(label=y).to_csv("whole.csv", index=False)
    with qbc_labeling.Session.create("whole.qbc", "whole.csv", label_column="label") as whole:
        whole.retrain()
    learners = [qbc_plugin.ActiveLearner(LogisticRegression()) for _ in range(2)]
    committee = qbc_plugin.Committee(learners).fit(X, y)
    parts = qbc_plugin.ambiguity_decomposition([[1, -1, 1]], [1])
    simulation = qbc_labeling.simulate("whole.csv", "label", budget=12, seeds=1)
    return _team(frame, y) | {
        "CommitteeClassifier": qbc_labeling.CommitteeClassifier().fit(X[:30], y[:30]),
        "simulation": simulation,
        "run": simulation.runs[0],
        "finish": qbc_labeling.simulate("whole.csv", "label", target=0.05, seeds=1).finishes[0],
        "comparison": simulation.comparisons()["logistic_disagreement"],
        "ActiveLearner": committee.learner_list[0],
        "Committee": committee,
        "Members": qbc_plugin.members_of(committee),
        "Decomposition": parts,
        "Decomposition.items": parts.items,
        "Ordering": qbc_pruning.order_members([[0, 1], [1, 1]]),
        "Report": qbc_reporting.build_report("team.qbc"),
    }


def _voter(session):
    session.add_rule(session.classes[0], "1")
    session.retrain()
    return session.status().voters[0]


def _team(frame, y):
    """Two people's session, with enough in it for every part of a report."""
    with qbc_labeling.Session.create("team.qbc", frame, classes="no,yes", annotator="ann") as first:
        first.configure(overlap=1.0)
        for audited in (20, 0, 20, 0):
            if audited:
                first.audit(audited)
            for _ in range(20):
                item = first.next()
                first.label(item, y[item.row], seconds=1)
            first.retrain()
        with qbc_labeling.Session.open("team.qbc", "ben") as second:
            for count in range(70):
                item = second.next()
                second.label(item, y[item.row] if count % 5 else "no", seconds=1)
        first.note(0, "odd")
        action, added = first.undo(), first.add(frame[:1])
        first.retrain()
        status = first.status()
        first.configure(target=0.9)
        guarantee = first.status().goal
        first.configure(find=first.classes[0])
        finding = first.status().goal
        first.configure(target=0)
        return {
            "Item": item,
            "action": action,
            "added": added,
            "status": status,
            "accuracy": first.accuracy(),
            "advice": status.advice,
            "goal": status.goal,
            "guarantee": guarantee,
            "finding": finding,
            "details": first.class_details()[0],
            "entry": first.browse.history()[0],
            "conflict": first.browse.conflicts()[0],
            "topic": first.browse.topics()[0],
            "voter": _voter(first),
        }


def surface(entries):
    """Today's form of the Python ``entries``, then all else. It works in the current folder."""
    examples = objects()
    with qbc_labeling.Session.open("team.qbc") as session:
        examples |= {"Session": session, "browse": session.browse}
        python = [*described(entries, examples)]
    imports = [
        f"from {p} import {name}" for p in PACKAGES for name in importlib.import_module(p).__all__
    ]
    return [*dict.fromkeys([*imports, *python, *commands(), *outputs()])]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, chdir(scratch):
        print(*surface(listed()), sep="\n")
