"""The report's part for the goal "find": the recall curve, the test, and a paragraph on methods."""

from collections.abc import Iterator
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from qbc_labeling.estimates.recall import too_many_missed
from qbc_labeling.goals.find_progress import Finding, finding_of
from qbc_reporting.content.blocks import Block, Lines, Paragraph, Table
from qbc_reporting.content.formatting import command
from qbc_reporting.findings import Findings, Overview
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
    if left := goal.remaining:
        yield (
            "An estimated {estimate:,} more are unread, and probably between {low:,} and {high:,} "
            "(the 95% interval)."
        ).format(**left)
    passed = "has passed" if goal.reached else "has not passed yet"
    yield f"The test that at least {percent_down(goal.recall)} are found {passed}."


def advice(findings: Findings) -> Iterator[str]:
    yield findings.status.advice.text
    if findings.status.goal.reached:
        yield f"Export the result: {command(findings, 'export', '-o OUT.csv --ranked')}."


def sections(findings: Findings) -> dict[str, list[Block]]:
    goal = finding_of(findings.status)
    note = (
        "Recall is the share of the class that has been found. This estimate of it leans on the "
        "model, and cannot see items unlike any find until a random draw meets one."
    )
    curve = recall_curve(goal)
    chart: list[Block] = [Lines("Estimated recall", "items read", curve), Paragraph(note, "note")]
    return {
        "Recall curve": chart if curve else [],
        "Stopping test": [*_test(goal, findings.overview)],
        "Methods": [Paragraph(_methods(findings))],
    }


def recall_curve(goal: Finding) -> list[Series]:
    if not (goal.found and goal.remaining):
        return []
    read, found = zip(*dict([(0, 0), *goal.curve, (goal.read, goal.found)]).items(), strict=True)
    totals = (goal.found + goal.remaining[end] for end in ("estimate", "high", "low"))
    return [Series("estimated recall", read, *([n / total for n in found] for total in totals))]


def _test(goal: Finding, overview: Overview) -> Iterator[Block]:
    rows = {
        "recall asked for": percent_down(goal.recall),
        "rows found": f"{goal.found:,}",
        "rows unread": f"{overview.unlabelled:,}",
        "missed rows that would put recall lower": f"{too_many_missed(goal.found, goal.recall):,}",
        "random draws answered": f"{goal.draws:,}",
        "finds among them": f"{goal.drawn_finds:,}",
        "test of a lower recall": goal.p_words,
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
    said = [
        f"We searched {counted(overview.items, 'record')} for the class “{goal.name}” with qbc "
        f"{version('qbc-plugin')}, and labelled {goal.read:,} of them{_sources(goal)}.",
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


def _sources(goal: Finding) -> str:
    counts = {"in ranked order": goal.ranked, "imported": goal.imported}
    counts["drawn at random"] = min(goal.draws, goal.read - sum(counts.values()))
    counts["chosen otherwise, as by a search"] = goal.read - sum(counts.values())
    parts = [f"{count:,} {how}" for how, count in counts.items() if count]
    return f" ({', '.join(parts)})" if parts else ""
