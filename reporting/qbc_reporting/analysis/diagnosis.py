"""What limits a session's accuracy, and what to do about it."""

from collections import Counter

from scipy.special import bdtrc

from qbc_reporting.findings import (
    Action,
    Agreement,
    Diagnosis,
    LabelNoise,
    Limit,
    Overview,
    RoundFigures,
    Team,
)

_LITTLE_ERROR = 0.03
_LITTLE_NOISE = 0.02
_LITTLE_GAIN = 0.03  # of the last doubling; the next one gains less
_FEWEST_SHARED = 10
_FEWEST_DISPUTES = 3
_NO_VOTE_IS_SURE = 0.35  # from this error on
_POSSIBLE, _LIKELY, _LIKELY_IN_ONE_PAIR = 0.05, 0.01, 0.001  # chances with clean labels
_ONE_PAIR = 0.75  # of the sure disputes


def diagnose(
    overview: Overview,
    latest: RoundFigures | None,
    team: Team | None,
    classes: int,
    helps: bool | None,
) -> Diagnosis:
    """``helps`` is the goal's word on whether more labels help, while rows are left."""
    if not overview.unlabelled:
        helps = _doubling_helped(latest) if latest else None
    # Two answers to the same random items show the noise better than any vote.
    measured = team is not None and _enough(team.audit)
    label_noise = _label_noise(latest, classes) if latest and not measured else None
    limit: Limit | None = None
    if latest:
        noisy = label_noise == "likely" or noisy_answers(latest, team)
        limit = "noise" if noisy else _limit(overview, latest, helps)
    return Diagnosis(limit, helps, _action(overview, latest, limit, helps), label_noise)


def noisy_answers(latest: RoundFigures, team: Team | None) -> Agreement | None:
    """The shared items on which annotators' noise is a third of the error or more.

    With too few shared audit items the queried ones serve. They are harder, so they are set
    against the error on the labelled items.
    """
    if team is None:
        return None
    shared, error = team.audit, 1 - latest.accuracy.estimate
    if not _enough(shared):
        shared, error = team.queried, max(error, latest.decompositions.uncorrected["bias"])
    noisy = shared and _enough(shared) and shared.noise.estimate >= max(error / 3, _LITTLE_NOISE)
    return shared if noisy else None


def _enough(shared: Agreement | None) -> bool:
    return shared is not None and shared.items >= _FEWEST_SHARED


def _doubling_helped(latest: RoundFigures) -> bool | None:
    if (gain := latest.last_doubling) is None:
        return None
    if gain.high < _LITTLE_GAIN:
        return False
    return True if gain.low > 0 and gain.estimate >= _LITTLE_GAIN else None


def _limit(overview: Overview, latest: RoundFigures, helps: bool | None) -> Limit | None:
    error = 1 - latest.accuracy.estimate
    if error <= _LITTLE_ERROR and (helps is False or not (helps or overview.unlabelled)):
        return "little"
    # Error that more labels leave is bias, however much the predictions move.
    if helps is False:
        return "bias"
    if helps and not overview.unlabelled:
        return "variance"
    # The variance is the unlabelled rows', so only their error can be set against it.
    if not helps or latest.resampling is None or latest.measured_on == "labelled":
        return None
    return "variance" if latest.resampling.variance.estimate >= error / 3 else "bias"


def _label_noise(latest: RoundFigures, classes: int) -> LabelNoise | None:
    """Whether too many sure votes are disputed. Wrong labels fall anywhere, errors on hard items.

    Two classes that overlap fool sure votes too, so disputes that keep to one pair need more.
    """
    found, error = latest.doubts, 1 - latest.accuracy.estimate
    chance = float(bdtrc(found.sure_disputed - 1, found.sure, max(error / 3, _LITTLE_NOISE / 2)))
    if found.sure_disputed < _FEWEST_DISPUTES or chance >= _POSSIBLE or error >= _NO_VOTE_IS_SURE:
        return None
    pairs = Counter(frozenset((d.label, d.predicted)) for d in found.worst[: found.sure_disputed])
    one_pair = classes > 2 and max(pairs.values()) >= _ONE_PAIR * pairs.total()
    return "likely" if chance < (_LIKELY_IN_ONE_PAIR if one_pair else _LIKELY) else "possible"


def _action(
    overview: Overview, latest: RoundFigures | None, limit: Limit | None, helps: bool | None
) -> Action:
    if limit == "noise":
        return "fix_labels"
    if overview.accuracy is None and overview.unlabelled:
        return "audit" if latest and latest.resampling else "label"
    if helps or (helps is None and overview.unlabelled):
        return "label"
    return "better_features" if limit == "bias" else "export"
