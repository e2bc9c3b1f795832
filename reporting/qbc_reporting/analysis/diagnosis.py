"""What limits a session's accuracy, and what to do about it.

The constants were fitted on simulated sessions whose causes are known: see benchmarks/report.py.
"""

from math import hypot

from scipy.special import bdtrc

from qbc_labeling.estimates.intervals import Estimate, wilson
from qbc_reporting.analysis.intervals import complement
from qbc_reporting.findings import (
    Action,
    Agreement,
    Diagnosis,
    DoubtfulLabels,
    ErrorParts,
    LabelNoise,
    Limit,
    Overview,
    RoundFigures,
    Team,
)

_LITTLE_ERROR, _LITTLE_AT_MOST = 0.03, 0.06  # the estimate, and the upper end of its interval
_FEWEST_RANDOM_ROWS = 8
_LEAST_OF_HIGHEST_ERROR = 0.25  # a smaller part could be lost among errors that nobody has seen
_LITTLE_NOISE = 0.02
_LITTLE_GAIN = 0.03  # of the last doubling; the next one gains less
_FEWEST_SHARED = 10
_FEWEST_DISPUTES = 3
_NO_VOTE_IS_SURE = 0.35  # from this error on
_POSSIBLE, _LIKELY = 0.1, 0.01  # chances with clean labels
# The shares of the error from which a part is named. Noise is known with less error than variance.
_MOSTLY_NOISE, _MOSTLY_VARIANCE = 0.4, 0.6
# The most variance, as a share of the error, beside which bias is named; less while labels help.
_STEADY, _STEADY_WHILE_LEARNING = 0.55, 0.45
_FEW_EXAMPLES, _ENOUGH_EXAMPLES, _ENOUGH_LABELS = 3, 15, 100  # for each class, and in all
_LOPSIDED = 0.9
# If the removable error falls with the root of the labels, it is this many times the last gain.
_LATER_DOUBLINGS = 1 / (2**0.5 - 1)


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
    if latest is None:
        return Diagnosis(None, helps, _action(overview, None, None, helps), None, None, False)
    # Two answers to the same random items show the noise better than any vote.
    shared = team.audit if team and _enough(team.audit) else None
    slips = None if shared else _label_noise(latest.doubts)
    noise = shared.noise if shared else _noise(latest.doubts, slips)
    parts = _parts(overview, latest, classes, noise)
    settled = latest.held_out >= max(_ENOUGH_LABELS, _ENOUGH_EXAMPLES * classes)
    guessing = settled and _like_guessing(latest, overview.baseline)
    limit: Limit | None = None
    if noisy_answers(latest, team) or (
        slips == "likely" and noise.estimate >= _MOSTLY_NOISE * (1 - latest.accuracy.estimate)
    ):
        limit = "noise"
    elif not (guessing or lacks_random_rows(overview, latest)):
        limit = _limit(overview, latest, parts, helps, clean_and_settled=settled and not slips)
    action = _action(overview, latest, limit, helps)
    if limit == "noise" or slips == "likely":
        action = "fix_labels"
    elif guessing:
        action, helps = "better_features", None
    return Diagnosis(limit, helps, action, slips, parts, guessing)


def lacks_random_rows(overview: Overview, latest: RoundFigures) -> bool:
    """Whether too few were labelled to say what limits the model on the unlabelled rows."""
    few = latest.measured_on == "labelled" or overview.audited < _FEWEST_RANDOM_ROWS
    return few and overview.unlabelled > 0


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


def _like_guessing(latest: RoundFigures, baseline: float | None) -> bool:
    """Where one class has nearly all rows, even a good model's interval reaches a guess's."""
    if baseline is None or latest.measured_on == "labelled":
        rows: dict[str, float] = {}
        for cell in latest.confusion:
            rows[cell.label] = rows.get(cell.label, 0) + cell.rows
        baseline = max(rows.values()) / sum(rows.values())
    # With one level only, confidence was not seen to tell right predictions from wrong ones.
    return baseline < _LOPSIDED and latest.accuracy.low <= baseline and len(latest.thresholds) == 1


def _limit(
    overview: Overview,
    latest: RoundFigures,
    parts: ErrorParts | None,
    helps: bool | None,
    *,
    clean_and_settled: bool,
) -> Limit | None:
    error, _, highest = complement(latest.accuracy)
    if error <= _LITTLE_ERROR:
        # Few errors are no merit where a guess makes as few.
        earned = 2 * error <= 1 - (overview.baseline or 0)
        return "little" if earned and highest <= _LITTLE_AT_MOST and not helps else None
    if parts is None:
        return None
    mostly_variance = parts.variance.estimate >= _MOSTLY_VARIANCE * error
    if latest.measured_on == "labelled":
        steady, mostly_variance = helps is False, mostly_variance and helps is True
    else:
        assert latest.resampling is not None
        steady = (
            latest.resampling.variance.estimate
            <= (_STEADY_WHILE_LEARNING if helps else _STEADY) * error
        )
    least = _LEAST_OF_HIGHEST_ERROR * highest
    if mostly_variance:
        return "variance" if helps is not False and parts.variance.estimate >= least else None
    return "bias" if steady and clean_and_settled and parts.bias.estimate >= least else None


def _parts(
    overview: Overview, latest: RoundFigures, classes: int, noise: Estimate
) -> ErrorParts | None:
    if (variance := _removable_by_labels(overview, latest, classes)) is None:
        return None
    error = complement(latest.accuracy)
    noise = _within(noise, error.estimate, error.high)
    variance = _within(variance, error.estimate - noise.estimate, error.high)
    rest = error.estimate - noise.estimate - variance.estimate
    down = hypot(error.estimate - error.low, *(p.high - p.estimate for p in (noise, variance)))
    up = hypot(error.high - error.estimate, *(p.estimate - p.low for p in (noise, variance)))
    bias = _within(Estimate(rest, rest - down, rest + up), error.estimate, error.high)
    return ErrorParts(variance, noise, bias)


def _removable_by_labels(overview: Overview, latest: RoundFigures, classes: int) -> Estimate | None:
    """The more labels there are, the more of the variance lies where classes overlap anyway."""
    if latest.measured_on == "labelled":
        gain = None if overview.unlabelled else latest.last_doubling
        return gain and Estimate(*(_LATER_DOUBLINGS * end for end in gain))
    if latest.resampling is None:
        return None
    variance, right = latest.resampling.variance, latest.accuracy.estimate
    if latest.held_out < _FEW_EXAMPLES * classes:  # halves of so few differ little from none
        return Estimate(0.7 * (1 - right), 0.3 * (1 - right), 1)
    share = min(1, (20 * classes**0.5 / latest.held_out) ** 0.7) * right**0.5
    estimate = share * variance.estimate
    return Estimate(estimate, estimate / 2 - 0.02, variance.high + 0.02)


def _within(part: Estimate, most: float, highest: float) -> Estimate:
    estimate = max(min(part.estimate, most), 0)
    return Estimate(
        estimate, min(max(part.low, 0), estimate), max(min(part.high, highest), estimate)
    )


def _usual_disputes(found: DoubtfulLabels) -> float:
    """The share of sure votes that go against clean labels. It nears the error as that grows."""
    return max(found.error * (0.15 + found.error), _LITTLE_NOISE / 2)


def _label_noise(found: DoubtfulLabels) -> LabelNoise | None:
    """Whether too many sure votes are disputed. Slips fall anywhere, errors on hard items."""
    if found.sure_disputed < _FEWEST_DISPUTES or found.error >= _NO_VOTE_IS_SURE:
        return None
    usual = _usual_disputes(found)
    chance = float(bdtrc(found.sure_disputed - 1, found.sure, usual))
    # Among thousands of labels a small excess is beyond chance, yet within the formula's error.
    excess = found.sure_disputed / found.sure / usual
    if chance < _LIKELY and excess >= 2:
        return "likely"
    return "possible" if chance < _POSSIBLE and excess >= 1.5 else None


def _noise(found: DoubtfulLabels, slips: LabelNoise | None) -> Estimate:
    if not found.sure:
        return Estimate(0, 0, 1)
    share = found.sure_disputed / found.sure
    low, high = wilson(share, found.sure)
    usual = _usual_disputes(found)
    return Estimate(share - usual / 2, low - usual, high) if slips else Estimate(0, 0, high)


def _action(
    overview: Overview, latest: RoundFigures | None, limit: Limit | None, helps: bool | None
) -> Action:
    if overview.accuracy is None and overview.unlabelled:
        return "audit" if latest and latest.resampling else "label"
    if helps or (helps is None and overview.unlabelled):
        return "label"
    return "better_features" if limit == "bias" else "export"
