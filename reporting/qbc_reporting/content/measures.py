"""The words that differ between a session with classes and one with tags."""

from typing import NamedTuple

from qbc_reporting.findings import Findings


class Words(NamedTuple):
    noun: str  # for one of the session's classes
    title: str  # of the section on them
    on_the_rest: str  # takes ``figure``, ``rows`` and ``interval``
    on_the_labels: str  # takes ``figure`` and ``interval``
    decisions: str  # what a member's error is a share of
    right: str  # added to the note on accuracy by confidence
    caveat: str  # on the figures by class
    no_refits: str  # why the committee is never refitted, if it never is


_WORDS = {
    "accuracy": Words(
        noun="class",
        title="Classes",
        on_the_rest="The committee is right on about {figure} of the {rows} {interval}.",
        on_the_labels="Held-out votes match {figure} of the labels {interval}",
        decisions="items",
        right="",
        caveat="For classes that it often confuses, all three can miss by more than their "
        "intervals. ",
        no_refits="",
    ),
    "F1": Words(
        noun="tag",
        title="Tags",
        on_the_rest="On the {rows}, the committee's tags have an F1 of about {figure} {interval}. "
        "F1 balances the share of the predicted tags that are right with the share of the true "
        "tags that are found.",
        on_the_labels="Held-out votes have an F1 of {figure} on the labels {interval}",
        decisions="decisions, of which a row has one for each tag",
        right="A row is right when all its tags are. ",
        caveat="For a tag with few examples, all three lean on what the other tags have shown. ",
        no_refits="it is not measured for tags",
    ),
}


def words(findings: Findings) -> Words:
    return _WORDS[findings.overview.measure]
