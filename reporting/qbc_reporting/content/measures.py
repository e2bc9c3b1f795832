"""The words that differ between a session with classes and one with tags."""

from typing import NamedTuple

from qbc_reporting.findings import Findings


class Words(NamedTuple):
    noun: str  # for one of the session's classes
    nouns: str
    predicted: str  # what the model gives a row
    on_the_rest: str  # takes ``figure``
    on_the_labels: str  # takes ``figure``
    meaning: str  # of the figure, where it needs explaining
    decisions: str  # what a member's error is a share of
    other_error: str  # why the members' error is not the headline's, if it never is
    right: str  # added to the note on accuracy by confidence
    no_cause: str  # why no cause of the errors is ever named, if none is


_WORDS = {
    "accuracy": Words(
        noun="class",
        nouns="classes",
        predicted="class",
        on_the_rest="The model is right on {figure} of its predictions.",
        on_the_labels="With each label hidden from it in turn, the model gets {figure} right.",
        meaning="",
        decisions="rows",
        other_error="",
        right="",
        no_cause="",
    ),
    "F1": Words(
        noun="tag",
        nouns="tags",
        predicted="tags",
        on_the_rest="The predicted tags have an F1 of {figure}.",
        on_the_labels="With each label hidden from it in turn, the model has an F1 of {figure}.",
        meaning="F1 is a score that is high only if most predicted tags are right and most true "
        "tags are found.",
        decisions="decisions (one for each tag of each row)",
        other_error="can't be compared with F1, which gives no credit for tags rightly left out.",
        right="A row is right when all its tags are.",
        no_cause="The report can't tell the cause for tags. If the curve below still rises, more "
        "labels should help.",
    ),
}


def words(findings: Findings) -> Words:
    return _WORDS[findings.overview.measure]
