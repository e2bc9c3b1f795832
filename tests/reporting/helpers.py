import json

import numpy as np
import pandas as pd

from qbc_reporting import build_report

CLASSES = ["ant", "bee", "cat"]


def clouds(rows, apart=3.0):
    rng = np.random.default_rng(0)
    codes = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    points = rng.normal(size=(rows, 4)) + apart * np.eye(4)[codes]
    return pd.DataFrame(points.round(3), columns=list("wxyz")), np.array(CLASSES)[codes]


def work(session, truth, count):
    for _ in range(count):
        item = session.next()
        session.label(item, truth[item.row], seconds=2.0)


def findings(where, **options):
    """A session's JSON and its text on one line, once both have been seen to render."""
    report = build_report(where, **options)
    (found,) = json.loads(json.dumps(report.to_dict(), allow_nan=False))["sessions"]
    return found, " ".join(report.to_text().split())


def estimates(value):
    """Every figure with an interval, at any depth."""
    if isinstance(value, dict) and "estimate" in value:
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from estimates(each)
