"""The report's part for the goal "find": the recall curve, the test, and a paragraph on methods."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from qbc_labeling.estimates.recall import too_many_missed
from qbc_labeling.goals.accuracy import QUEUED_REASONS
from qbc_labeling.goals.find_progress import Finding, finding_of
from qbc_reporting.content.blocks import Block, Lines, Paragraph, Table
from qbc_reporting.content.formatting import command
from qbc_reporting.findings import Findings, Overview, Pace
from qbc_reporting.text_chart import Series
from qbc_storage.phrases import counted, percent_down

ABOUT_THE_COMMITTEE = False


def more_labels_help(overview: Overview) -> None:
    return None


def to_json(findings: Findings) -> dict[str, Any]:
    return {"goal": asdict(findings.status.goal), "methods": _methods(findings)}


def headline(findings: Findings) -> Iterator[str]:
    goal = finding_of(findings.status)
    yield goal.tally
    if findings.status.complete:
        return
    unread = findings.overview.unlabelled
    yield f"{counted(unread, 'row')} {'is' if unread == 1 else 'are'} unread."
    yield from goal.still_to_find
    passed = "has passed" if goal.reached else "has not passed yet"
    yield f"The test that at least {percent_down(goal.recall)} are found {passed}."


def advice(findings: Findings) -> Iterator[str]:
    yield findings.status.advice.text
    if findings.status.goal.reached:
        yield f"Export the result: {command(findings, 'export', '-o OUT.csv --ranked')}."


def sections(findings: Findings) -> dict[str, list[Block]]:
    goal = finding_of(findings.status)
    untested = goal.caveat and not goal.reached
    title, chart = ("Finds so far", _finds) if untested else ("Recall curve", _recall)
    return {
        title: chart(goal) if goal.found and goal.remaining else [],
        "Stopping test": [*_test(goal, findings.overview)],
        "Methods": [Paragraph(_methods(findings))],
    }


def _recall(goal: Finding) -> list[Block]:
    note = (
        "Recall is the share of the class that has been found. This curve is an estimate, and "
        "plays no part in the stopping test."
    )
    title = "Estimated recall" + ", among rows like those found" * bool(goal.caveat)
    return [Lines(title, "items read", recall_curve(goal)), Paragraph(note, "note")]


def _finds(goal: Finding) -> list[Block]:
    """A share of a total that nothing backs would read as recall, so this counts rows."""
    note = (
        "A flat curve means only that rows like those found are running out. Recall, the share of "
        "the class that has been found, is not known until random draws back it."
    )
    line = Series("rows found", *_found_by_read(goal))
    return [Lines("Rows found", "items read", [line], percent=False), Paragraph(note, "note")]


def recall_curve(goal: Finding) -> list[Series]:
    if not (goal.found and goal.remaining):
        return []
    read, found = _found_by_read(goal)
    totals = (goal.found + goal.remaining[end] for end in ("estimate", "high", "low"))
    shares = [[n / total for n in found] for total in totals]
    if goal.caveat:
        return [Series("share found of the rows like those found", read, shares[0])]
    return [Series("estimated recall", read, *shares)]


def _found_by_read(goal: Finding) -> tuple[list[int], list[int]]:
    points = dict([(0, 0), *goal.curve, (goal.read, goal.found)])
    return [*points], [*points.values()]


def _test(goal: Finding, overview: Overview) -> Iterator[Block]:
    recall, missed = percent_down(goal.recall), too_many_missed(goal.found, goal.recall)
    rows = {
        "recall asked for": recall,
        "rows found": f"{goal.found:,}",
        "rows unread": f"{overview.unlabelled:,}",
        f"fewest misses that put recall under {recall}": f"{missed:,}",
        "random draws answered": f"{goal.draws:,}",
        "finds among them": f"{goal.drawn_finds:,}",
        f"test of a recall under {recall}": goal.p_words,
        f"passed, at {goal.confidence:.0%} confidence": "yes" if goal.reached else "no",
    }
    yield Table(["", goal.name], [*rows.items()])
    yield Paragraph(
        f"The test passes once its p-value is {1 - goal.confidence:.2f} or less. Only random "
        "draws count, so it holds however poor the model is, and whatever was searched "
        f"for or imported. {goal.assumes}",
        "note",
    )


def _methods(findings: Findings) -> str:
    goal, overview = finding_of(findings.status), findings.overview
    recall, covered = percent_down(goal.recall), overview.items - overview.unlabelled
    ranker = overview.learner or "linear support vector machine"
    distinct, copies = goal.found - goal.found_copies, covered - goal.read
    sources = _sources(goal, findings.pace)
    said = [
        f"We searched {counted(overview.items, 'record')} for the class “{goal.name}” with qbc "
        f"{version('qbc-plugin')}, and labelled {goal.read:,} of them{sources}.",
        f"Another {counted(copies, 'record')} repeated the text or the DOI of one of those, and "
        "took its label." * bool(copies),
        f"The ranking came from a {ranker}, refitted as labels came in." * bool(goal.ranked),
        f"Of the labelled records, {distinct:,} {'was' if distinct == 1 else 'were'} of the class.",
        f"With their duplicates they are {goal.found:,}, and recall counts duplicates too."
        * bool(goal.found_copies),
        f"We skipped {counted(findings.status.skipped, 'record')} without a decision."
        * bool(findings.status.skipped),
    ]
    if findings.status.complete:
        said.append("No record was left unread.")
    elif goal.reached and not goal.p_value:
        said.append(
            f"Even if the {overview.unlabelled:,} unread were too, recall is {recall} or more."
        )
    elif not goal.draws:
        said.append(f"Recall has not been tested, and {overview.unlabelled:,} are unread.")
    else:
        said += [
            f"The hypothesis that recall is under {recall} was tested by a sequential probability "
            f"ratio test on {counted(goal.draws, 'record')} drawn uniformly at random from those "
            f"unread, with {counted(goal.drawn_finds, 'find')} among them.",
            "The test is valid at any stopping time, by Ville's inequality. It assumes that the "
            "labels are right, and nothing about the ranking.",
            f"It {'rejected' if goal.reached else 'has not rejected'} the hypothesis at the "
            f"{1 - goal.confidence:.0%} level ({goal.p_words}), with "
            f"{counted(overview.unlabelled, 'record')} left unread.",
            f"Recall is therefore at least {recall}, with {goal.confidence:.0%} confidence."
            * goal.reached,
        ]
    return " ".join(filter(None, said))


def _sources(goal: Finding, pace: Pace) -> str:
    asked = Counter({reason: work.labels for reason, work in pace.by_reason.items()})
    counts = {"in ranked order": goal.ranked, "imported": goal.imported}
    others = {
        "drawn at random": max(goal.draws, asked["audit"]),
        "chosen by qbc as typical of the file": asked.pop("cold_start", 0),
        "chosen by qbc to train a classifier": sum(asked[reason] for reason in QUEUED_REASONS),
        "chosen otherwise, as by a search": goal.read,
    }
    for how, most in others.items():  # an item that was answered twice counts once
        counts[how] = min(most, goal.read - sum(counts.values()))
    parts = [f"{count:,} {how}" for how, count in counts.items() if count]
    return f" ({', '.join(parts)})" if parts else ""
