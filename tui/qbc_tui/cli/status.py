"""qbc status"""

from __future__ import annotations

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from qbc_tui.cli.arguments import AsJson, SessionArgument
from qbc_tui.output import show, show_json, status_lines, wrapped_lines

if TYPE_CHECKING:
    from qbc_labeling.goals.base import Status


def status(session: SessionArgument, as_json: AsJson = False) -> None:
    """Show a session's progress and accuracy, without training."""
    from qbc_labeling import Session

    with Session.open(session, read_only=True) as opened:
        found, name = opened.status(), str(opened.view.location)
        sentences = opened.view.sentences(found)
    if as_json:
        show_json(_as_json(found))
    else:
        show(wrapped_lines(status_lines(name, found, sentences), sys.stdout))


def _as_json(status: Status) -> dict[str, Any]:
    accuracy = status.accuracy._asdict() if status.accuracy else None
    named = {"accuracy": accuracy, "advice": status.advice._asdict()}
    return asdict(status) | named | {"voters": [voter.to_json() for voter in status.voters]}
