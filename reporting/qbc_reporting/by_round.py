"""The members' bias and variance in each round whose votes are kept."""

from collections.abc import Sequence

from qbc_labeling.results.latest_round import RoundWithVotes
from qbc_labeling.view import SessionView
from qbc_reporting.analysis.error_terms import decompose
from qbc_reporting.analysis.round_sample import RoundSample, saved_votes
from qbc_reporting.analysis.tag_samples import as_decisions
from qbc_reporting.findings import Decompositions
from qbc_storage.records import Draw


def bias_variance_by_round(session: SessionView) -> list[Decompositions]:
    """Oldest first. Nothing is trained."""
    with session.at_one_moment() as view:
        voted, audit = saved_votes(view, view.rounds()), view.draws()
    return decompose_rounds(voted, audit)


def decompose_rounds(
    voted: Sequence[RoundWithVotes], audit: Sequence[Draw]
) -> list[Decompositions]:
    """One for each number of labels. Corrected and plain figures never share a curve."""
    by_labels = {}
    for record, votes in voted:
        sample = RoundSample.of(record, votes, audit)
        if sample and (found := decompose(as_decisions(sample), record.labels)):
            by_labels[record.labels] = found
    every = [by_labels[labels] for labels in sorted(by_labels)]
    return [found for found in every if found.measured_on == "unlabelled"] or every
