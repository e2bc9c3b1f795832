"""The report's part for the goal "guarantee": what is proved, and what that rests on."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from qbc_labeling.goals.guarantee import guarantee_of
from qbc_reporting.content.blocks import Block
from qbc_reporting.content.formatting import export_command
from qbc_reporting.findings import Findings, Overview

ABOUT_THE_COMMITTEE = True


def sections(findings: Findings) -> dict[str, list[Block]]:
    return {}


def more_labels_help(overview: Overview) -> None:
    return None  # reaching a target says nothing of what the model could still learn


def to_json(findings: Findings) -> dict[str, Any]:
    return {"goal": asdict(findings.status.goal)}


def headline(findings: Findings) -> Iterator[str]:
    goal = guarantee_of(findings.status)
    if findings.status.complete and not findings.status.incomplete:
        yield "Every row has a label, so no prediction needs a guarantee."
        yield f"You answered {goal.answered:,}."
        yield goal.assumes
        return
    yield goal.claim
    yield (
        "That is a guarantee for the export: it rests on rows drawn at random, and holds however "
        "poor the model is."
    )
    yield goal.assumes
    yield "The other figures here are estimates, and are of the newest model."


def advice(findings: Findings) -> Iterator[str]:
    yield findings.status.advice.text
    if findings.status.goal.reached:
        yield f"Export the result: {export_command(findings, '--predictions')}."
