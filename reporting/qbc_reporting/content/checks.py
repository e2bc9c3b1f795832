"""What a reader should look into before trusting the result. Each text is a paragraph."""

from collections.abc import Iterator

from qbc_labeling.estimates.intervals import Estimate
from qbc_reporting.content import voters
from qbc_reporting.content.classes import shown_doubts
from qbc_reporting.content.formatting import listed, percent, quoted
from qbc_reporting.content.goals import GOALS
from qbc_reporting.content.measures import words
from qbc_reporting.findings import Findings
from qbc_storage.phrases import counted

_ROWS_NAMED = 3


def checks(findings: Findings) -> list[str]:
    found = [*_leaks(findings), *_agreement(findings)]
    if GOALS[findings.status.goal.kind].ABOUT_THE_COMMITTEE:
        found += [*voters.changes(findings), *_missed(findings), *_labels(findings)]
    return found


def _leaks(findings: Findings) -> Iterator[str]:
    if not (leaks := findings.leaks):
        return
    first, others = leaks[0], [leak.name for leak in leaks[1:]]
    whole = len(first.classes) == len(findings.signs) > 1
    said = words(findings)
    some = f"the {said.nouns if first.classes[1:] else said.noun} {quoted(first.classes)}"
    what = f"the {said.predicted}" if whole else some
    more = f" Others like it: {quoted(others)}." if others else ""
    yield (
        f"The {first.kind} “{first.name}” alone gives away {what}.{more} If that comes from the "
        "answer itself, it is a leak, and the model will do worse on rows that lack it."
    )


def _agreement(findings: Findings) -> Iterator[str]:
    team = findings.team
    shared = [group for group in (team.audit, team.queried) if group] if team else []
    if any(group.agreement.estimate < 1 for group in shared):
        items = sum(group.items for group in shared)
        agreed = sum(group.items * group.agreement.estimate for group in shared) / items
        yield f"Annotators agree on {percent(agreed)} of {counted(items, 'shared item')}."


def _missed(findings: Findings) -> Iterator[str]:
    latest = findings.latest
    if latest is None or latest.measured_on == "labelled" or findings.diagnosis.like_guessing:
        return
    missed = [c for c in findings.classes if c.recall and _is_low(c.recall)]
    if missed:
        names = [c.name for c in sorted(missed, key=lambda c: -c.total.estimate if c.total else 0)]
        yield f"The model probably misses most rows of {quoted(names)}."


def _is_low(recall: Estimate) -> bool:
    """With a handful of labels every recall is low, but its interval reaches far."""
    return recall.estimate < 0.5 and recall.high < 0.75


def _labels(findings: Findings) -> Iterator[str]:
    if findings.latest is None or not (worst := shown_doubts(findings)):
        return
    found = findings.latest.doubts
    rows = [str(doubt.row + 1) for doubt in worst[:_ROWS_NAMED]]  # commas would blur the list
    start = f"row{'s' * (len(rows) > 1)} {listed(rows)}"
    if not (slips := findings.diagnosis.slips):
        # A model that reads votes doubts most the very answers that mend a wrong one.
        if not findings.status.voters:
            yield f"Look again at {start}, where the model most doubts the label."
        return
    verdict = "are probably" if slips == "likely" else "may be"
    yield (
        f"Some labels {verdict} wrong: the model disagrees with {found.sure_disputed:,} of the "
        f"{found.sure:,} that it finds easiest. Start with {start}."
    )
