"""What limits a session's accuracy, and what to do about it."""

from scipy.special import bdtrc

from qbc_reporting.findings import Action, Agreement, Diagnosis, Figures, Limit, Overview, Team

_LITTLE_ERROR = 0.03
_LITTLE_NOISE = 0.02
_FEWEST_SHARED = 10
_FEWEST_SLIPS = 3
_NO_VOTE_IS_SURE = 0.35  # from this error on


def diagnose(overview: Overview, latest: Figures | None, team: Team | None) -> Diagnosis:
    """Whether more labels help is the session's own advice, so that `qbc status` never differs."""
    helps = {"go_on": True, "stop": False}.get(overview.advice.state)
    if not overview.unlabelled:
        helps = False
    limit = _limit(latest, team, helps) if latest else None
    return Diagnosis(limit, helps, _action(overview, latest, limit, helps))


def shared_audit(team: Team | None) -> Agreement | None:
    """The audit items with several answers, if they are enough to measure noise on."""
    return team.audit if team and team.audit and team.audit.items >= _FEWEST_SHARED else None


def _limit(latest: Figures, team: Team | None, helps: bool | None) -> Limit | None:
    error = 1 - latest.accuracy.estimate
    if shared := shared_audit(team):
        noisy = shared.noise.estimate >= max(error / 3, _LITTLE_NOISE)
    else:
        noisy = _slips(latest, error)
    if noisy:
        return "noise"
    # Error that more labels leave is bias, however much the predictions move.
    if helps is False:
        return "little" if error <= _LITTLE_ERROR else "bias"
    # The variance is the unlabelled rows', so only their error can be set against it.
    if not helps or latest.resampling is None or latest.measured_on == "labelled":
        return None
    return "variance" if latest.resampling.variance.estimate >= error / 3 else "bias"


def _slips(latest: Figures, error: float) -> bool:
    """Whether too many sure votes are disputed. Slips fall anywhere, and errors on hard items."""
    found, expected = latest.doubts, max(error / 3, _LITTLE_NOISE / 2)
    chance = float(bdtrc(found.sure_disputed - 1, found.sure, expected))
    return found.sure_disputed >= _FEWEST_SLIPS and chance < 0.05 and error < _NO_VOTE_IS_SURE


def _action(
    overview: Overview, latest: Figures | None, limit: Limit | None, helps: bool | None
) -> Action:
    if limit == "noise":
        return "fix_labels"
    if overview.accuracy is None and overview.unlabelled:
        return "audit" if latest and latest.resampling else "label"
    if helps is not False:
        return "label"
    return "better_features" if limit == "bias" else "export"
