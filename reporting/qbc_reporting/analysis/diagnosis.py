"""What limits a session's accuracy, and what to do about it."""

from qbc_reporting.findings import Action, Diagnosis, Figures, Limit, Overview, Team

NEARLY_PERFECT = 0.97
_FEWEST_SHARED = 10


def diagnose(overview: Overview, latest: Figures | None, team: Team | None) -> Diagnosis:
    """Whether more labels help is the session's own advice, so that `qbc status` never differs."""
    limit = _limit(latest, team) if latest else None
    helps = {"go_on": True, "stop": False}.get(overview.advice.state)
    if not overview.unlabelled:
        helps = False
    return Diagnosis(limit, helps, _action(overview, latest, limit, helps))


def _limit(latest: Figures, team: Team | None) -> Limit | None:
    """The cause of at least half of the committee's error."""
    half = (1 - latest.accuracy.estimate) / 2
    shared = team.audit if team else None
    if shared and shared.items >= _FEWEST_SHARED and shared.noise.estimate >= max(half, 0.01):
        return "noise"
    # The variance is the unlabelled rows', so only their error can be set against it.
    if latest.resampling is None or latest.measured_on == "labelled":
        return None
    return "variance" if latest.resampling.variance.estimate >= half else "bias"


def _action(
    overview: Overview, latest: Figures | None, limit: Limit | None, helps: bool | None
) -> Action:
    if limit == "noise":
        return "fix_labels"
    if not overview.unlabelled and overview.items:
        return "export"
    if overview.accuracy is None:
        return "audit" if latest and latest.resampling else "label"
    if helps is not False:
        return "label"
    return "export" if overview.accuracy.estimate >= NEARLY_PERFECT else "better_features"
