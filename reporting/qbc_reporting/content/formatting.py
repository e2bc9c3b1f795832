"""Figures as a reader sees them."""

import shlex
from collections.abc import Sequence

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.content.blocks import Cell, Paragraph
from qbc_reporting.findings import Basis, Findings
from qbc_reporting.text_chart import Series
from qbc_storage.phrases import counted

UNKNOWN = "–"
DISTINCT = ("general", "domingos", "kohavi_wolpert", "breiman_1", "breiman_2")
SAME_TERMS = "Kong and Dietterich's and Tibshirani's terms equal Domingos's."


def number(value: float, decimals: int = 0) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")


def percent(share: float | None, decimals: int = 0) -> str:
    return UNKNOWN if share is None else f"{number(100 * share, decimals)}%"


def listed(names: Sequence[str], most: int = 3) -> str:
    """A last name takes no more room than saying that one is left out."""
    *first, last = [*names[:most], f"{len(names) - most} others"] if names[most + 1 :] else names
    return f"{', '.join(first)} and {last}" if first else last


def quoted(names: Sequence[str]) -> str:
    """The user's names in a sentence, where a bare one such as “old” would read as a word of it."""
    return listed([f"“{name}”" for name in names])


def change_in_error(change: Estimate) -> str:
    """Such as "3.3 points less error (95% interval 8.4 less to 6.1 more)", with no sign to read."""
    sizes = [(number(100 * abs(end), 1), "more" if end > 0 else "less") for end in change]
    (size, way), low, high = sizes
    if change.high < 0:  # the nearer end first
        low, high = high, low
    middle = "the same error" if size == "0.0" else f"{size} points {way} error"
    return f"{middle} (95% interval {' '.join(low)} to {' '.join(high)})"


def command(findings: Findings, verb: str, *options: str) -> str:
    return f"`{' '.join(['qbc', verb, shlex.quote(findings.overview.location), *options])}`"


def export_command(findings: Findings, *options: str) -> str:
    votes = ["--votes"] * bool(findings.status.voters)
    return command(findings, "export", "-o OUT.csv", *options, *votes)


def share_cell(figure: Estimate | None, decimals: int = 1) -> Cell:
    if figure is None:
        return Cell(UNKNOWN)
    return Cell(percent(figure.estimate, decimals), _between(100 * figure.low, 100 * figure.high))


def number_cell(figure: Estimate | None, decimals: int = 0) -> Cell:
    if figure is None:
        return Cell(UNKNOWN)
    exact = figure.low == figure.high
    interval = "" if exact else _between(figure.low, figure.high, decimals)
    return Cell(number(figure.estimate, decimals), interval)


def line(name: str, x: Sequence[float], figures: Sequence[Estimate]) -> Series:
    return Series(name, x, *zip(*figures, strict=True))


def measured_on(findings: Findings, basis: Basis | None = None, more: str = "") -> Paragraph:
    """The note under a figure: what it was measured on."""
    overview, latest = findings.overview, findings.latest
    if (basis or (latest and latest.measured_on)) == "unlabelled":
        text = f"Estimates for the {counted(overview.unlabelled, 'unlabelled row')}."
    elif overview.unlabelled:
        text = "Measured on the labelled rows only. The other rows may differ."
    else:
        text = "Measured on the labelled rows, which are the whole file."
    return Paragraph(f"{text} {more}".strip(), "note")


def change_text(label: str | Sequence[str], predicted: str | Sequence[str]) -> str:
    """What the model says instead: a class, or the tags in which it differs."""
    if isinstance(predicted, str):
        return predicted
    changes = {"add": set(predicted) - set(label), "drop": set(label) - set(predicted)}
    return "; ".join(f"{verb} {', '.join(sorted(tags))}" for verb, tags in changes.items() if tags)


def answer_text(answer: str | Sequence[str]) -> str:
    """A class, or a list of tags."""
    return answer if isinstance(answer, str) else ", ".join(answer) or "no tag"


def _between(low: float, high: float, decimals: int = 0) -> str:
    start, end = number(low, decimals), number(high, decimals)
    return f"({start} to {end})" if start.startswith("−") else f"({start}–{end})"
