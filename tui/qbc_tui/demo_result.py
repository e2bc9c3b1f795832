"""How the demo came out, judged by the digits' true classes, which the session never holds."""

from string import digits

from qbc_labeling.columns import LABEL, SOURCE
from qbc_labeling.estimates.intervals import Estimate
from qbc_labeling.session import Session
from qbc_storage.phrases import counted, percent, percent_down, short_list


def describe_result(session: Session) -> list[str]:
    """In sentences. The predictions are those that an export would hold."""
    status = session.status()
    if not status.labelled:
        return ["No digit has an answer yet, so there is no result."]
    answered = f"You answered {status.labelled:,} of {status.items:,} digits."
    if not set(digits) <= status.classes.keys():
        return [f"{answered} The classes have changed, so the true digits cannot judge them."]
    if sum(map(bool, status.classes.values())) < 2:
        return [f"{answered} qbc needs two different ones before it can classify the rest."]
    from sklearn.datasets import load_digits

    known, rows = load_digits(as_frame=True), session.to_frame(predictions=True)
    if (
        rows.reindex(columns=known.data.columns).to_numpy().tolist()
        != known.data.to_numpy().tolist()
    ):
        return [f"{answered} The rows have changed, so the true digits cannot judge them."]
    right, predicted = rows[LABEL] == known.target.astype(str), rows[SOURCE] == "model"
    slips = int((~right & ~predicted).sum())
    lines = [f"{answered} Checked against the true digits:"]
    lines.append(f"  your answers     {_score(status.labelled - slips, status.labelled)}")
    if rest := int(predicted.sum()):
        lines.append(f"  qbc on the rest  {_score(int(right[predicted].sum()), rest)}")
        lines.append(f"  the whole file   {_score(int(right.sum()), len(rows))}")
        lines += ["", _about_estimate(session, slips)]
    if unseen := [digit for digit in digits if not status.classes[digit]]:
        lines.append(
            f"qbc has no example yet of {short_list(unseen, 10)}, so more answers will help."
        )
    return lines


def _score(right: int, count: int) -> str:
    return f"{right:,} of {count:,} right ({percent_down(right / count)})"


def _about_estimate(session: Session, slips: int) -> str:
    """For the fit that was just judged, which may be a few answers newer than the screen's."""
    view = session.view
    if view.is_ranked or view.checked_predictions() is not None:
        return " ".join(view.sentences(session.status()))  # another goal, with its own figure
    estimate = Estimate.saved(view.current_round().plan.figures)
    if estimate is None:
        return "qbc cannot estimate its own accuracy yet: that takes more answers."
    middle, low, high = estimate
    said = (
        f"Without the true digits, as on a file of your own, qbc estimates {percent(middle)} on "
        f"the rest (95% interval {min(low, 0.99):.0%} to {high:.0%})."
    )
    slipped = f" It takes all your answers for true, though you made {counted(slips, 'slip')}."
    return said + slipped * bool(slips)
