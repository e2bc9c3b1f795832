"""Order a committee's members from their outputs alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from qbc_plugin.arrays import Floats, Ints
from qbc_plugin.measures import normalised_weights
from qbc_pruning import criteria, error_rates
from qbc_pruning.ambiguity import Ambiguity, logistic
from qbc_pruning.greedy import ChosenMembers, Criterion, greedy
from qbc_pruning.options import SearchOptions, Size, StoppingRule
from qbc_pruning.outputs import Outputs, read_outputs, read_tag_outputs, top_class


@dataclass(frozen=True, eq=False)
class Ordering:
    """The survivors, and the figures after each step. All but ``errors`` have shape (size,).

    Attributes:
        order: the survivors' positions in the committee, in the order chosen.
        weights: the survivors' weights, summing to 1.
        mean_error: Ē, the mean error rate of the members chosen so far.
        ambiguity: their Ā with equal weights, under 0-1 loss for EAP_01 and logistic otherwise.
        changed: the share of rows that they decide otherwise than the full committee does.
        errors: the error rate used for each member, pruned or not, shape (n_members,).
    """

    order: Ints
    weights: Floats
    mean_error: Floats
    ambiguity: Floats
    changed: Floats
    errors: Floats


def order_members(
    outputs: ArrayLike,
    y: ArrayLike | None = None,
    *,
    size: Size | None = None,
    method: str = "eap_log",
    errors: ArrayLike | None = None,
    ambiguity: str = "exact",
    weighted: bool = False,
    tolerance: float = 0.01,
    member_weights: ArrayLike | None = None,
    features: Any = None,
    multi_label: bool = False,
) -> Ordering:
    """Choose members from their outputs. The options not listed here are those of `prune`.

    Args:
        outputs: labels, shape (n_samples, n_members), or probabilities, shape
            (n_samples, n_members, n_classes).
        y: the true labels, or for probabilities their columns, shape (n_samples,).
        size: as for `prune`, but by default every member is ordered.
        member_weights: the full committee's weights, shape (n_members,). Equal by default.
        features: the rows, which improve the estimate of the errors when there is no label.
        multi_label: the outputs are each tag's 0 or 1, or its probability, shape
            (n_samples, n_members, n_tags), and ``y`` has a column of 0 and 1 for each tag.
    """
    options = SearchOptions(1.0 if size is None else size, method, ambiguity, weighted, tolerance)
    options.check(labelled=y is not None)
    read = read_tag_outputs(outputs) if multi_label else read_outputs(outputs)
    weights = normalised_weights(member_weights, read.n_members)
    return search(read, options, weights, y, errors, features)


def search(
    outputs: Outputs,
    options: SearchOptions,
    weights: Floats,
    y: ArrayLike | None,
    errors: ArrayLike | None,
    rows: Any,
) -> Ordering:
    """Order the members. ``rows`` are read only if the errors have to be estimated."""
    truth = None if y is None else error_rates.read_truth(y, outputs)
    consensus = outputs.blend(weights)
    if errors is not None:
        rates = error_rates.checked_errors(errors, outputs.n_members)
    elif truth is not None:
        rates = error_rates.errors_against(outputs, truth)
    else:
        # An automatic size is to keep the committee's decisions, so nothing may overrule them.
        rows = None if options.size == "auto" else rows
        rates = error_rates.estimated_errors(outputs, consensus, rows)
    criterion, ambiguity = _criterion(outputs, options, truth, rates)

    chosen = ChosenMembers(outputs)
    rule = StoppingRule(outputs, options, weights, rates, top_class(consensus))
    ambiguities = []
    for member in greedy(chosen, criterion, rates, last=weights == 0):
        ambiguities.append(ambiguity.with_member(chosen, member))
        if rule.ends_with(member):
            break
    return Ordering(
        order=np.array(rule.order),
        weights=rule.weights,
        mean_error=np.cumsum(rates[rule.order]) / np.arange(1, len(rule.order) + 1),
        ambiguity=np.array(ambiguities),
        changed=np.array(rule.changed),
        errors=rates,
    )


def _criterion(
    outputs: Outputs, options: SearchOptions, truth: Floats | None, errors: Floats
) -> tuple[Criterion, Ambiguity]:
    ambiguity = logistic(outputs, options.ambiguity)
    if options.method == "bagging":
        return criteria.BaggingOrder(), ambiguity
    if truth is not None and options.method in criteria.BASELINES:
        return criteria.Baseline(criteria.BASELINES[options.method], truth), ambiguity
    if truth is not None and options.method == "eap_01":
        ambiguity = criteria.ZeroOneAmbiguity(truth)
    return criteria.ErrorAmbiguity(ambiguity, errors), ambiguity
