"""The report claims no more than its figures show."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.estimates.intervals import Advice, Estimate
from qbc_labeling.estimates.voter_figures import VoterFigures
from qbc_labeling.goals import GOALS as SESSION_GOALS
from qbc_labeling.goals.base import Progress
from qbc_reporting import Report
from qbc_reporting.analysis.diagnosis import diagnose
from qbc_reporting.analysis.per_class import most_confused
from qbc_reporting.content.formatting import change_in_error, quoted
from qbc_reporting.content.goals import GOALS, accuracy
from qbc_reporting.content.summary import summary
from qbc_reporting.findings import Confusion, DoubtfulLabel, DoubtfulLabels
from tests.reporting.helpers import clouds, findings, work

CLEAN = DoubtfulLabels(0, 50, 0, [], 0.2)


@pytest.fixture
def base(report):
    return report._sessions[0]


def altered(base, overview=None, classes=4, **figures):
    """The findings with other figures, and diagnosed again."""
    overview = base.overview._replace(**{"advice": Advice("go_on", "Go on."), **(overview or {})})
    latest = base.latest._replace(**{"accuracy": Estimate(0.77, 0.65, 0.87), **figures})
    diagnosis = diagnose(overview, latest, None, classes, accuracy.more_labels_help(overview))
    return base._replace(overview=overview, latest=latest, diagnosis=diagnosis)


@pytest.mark.parametrize(
    ("disputed", "sure", "error", "slips"),
    [
        (9, 54, 0.16, "likely"),  # as on segment with a tenth of its labels moved
        (6, 49, 0.16, "possible"),
        (7, 103, 0.15, None),  # as on the clean labels of vehicle
        (22, 60, 0.37, None),  # no vote is sure
        (2, 10, 0.02, None),
        (70, 1000, 0.16, None),  # beyond chance, but hardly more than clean labels give
    ],
)
def test_labels_are_blamed_only_on_strong_evidence(base, disputed, sure, error, slips):
    doubts = DoubtfulLabels(90, sure, disputed, [DoubtfulLabel(6, "a", "b", 0.9, "")], error)
    found = altered(base, doubts=doubts)
    text = " ".join(summary(found))
    assert found.diagnosis.slips == slips
    assert (found.diagnosis.action == "fix_labels") == (slips == "likely")
    assert (found.diagnosis.limit == "noise") == (slips == "likely")
    assert ("are probably wrong" in text) == (slips == "likely")
    assert ("may be wrong" in text) == (slips == "possible")
    assert "row 7" in text


@pytest.mark.parametrize(
    ("labels", "variance", "limit", "words"),
    [
        (40, 0.2, "variance", "come from having few labels"),
        (300, 0.04, "bias", "would probably stay with more labels"),
        (300, 0.2, None, "can't tell which is the main cause"),
        (40, 0.04, None, "can't tell which is the main cause"),
    ],
)
def test_a_cause_is_named_only_where_it_is_clear(base, labels, variance, limit, words):
    resampling = base.latest.resampling._replace(variance=Estimate(*[variance] * 3))
    found = altered(base, resampling=resampling, held_out=labels, doubts=CLEAN)
    assert found.diagnosis.limit == limit
    assert words in summary(found)[1]
    assert sum(part.estimate for part in found.diagnosis.parts) == pytest.approx(0.23)
    # The picture names no cause that the sentence withholds.
    assert ("A rough split" in Report([found]).to_text()) == bool(limit)
    text = Report([found._replace(learning_curve=[])]).to_text()
    assert bool(re.search(r"\(bias\) +\d+% to \d+%", text)) == (not limit)


@pytest.mark.parametrize(("baseline", "limit"), [(0.5, "little"), (0.97, None)])
def test_few_errors_are_no_merit_where_guessing_makes_as_few(base, baseline, limit):
    overview = {"baseline": baseline, "advice": Advice("stop", "Stop.")}
    found = altered(base, overview, accuracy=Estimate(0.98, 0.95, 1), doubts=CLEAN)
    assert found.diagnosis.limit == limit


@pytest.mark.parametrize(
    ("random_rows", "figure", "limit", "words"),
    [
        (20, Estimate(0.95, 0.88, 1), "variance", "probably come from having few labels"),
        (5, Estimate(0.95, 0.88, 1), None, "until more rows drawn at random"),
        (20, Estimate(0.95, 0.7, 1), None, "up to 30% of the predictions are wrong"),
        (20, Estimate(0.98, 0.96, 1), "little", "Little error is left"),
        (20, Estimate(0.98, 0.9, 1), None, "up to 10% of the predictions are wrong"),
    ],
)
def test_no_cause_is_named_for_an_error_that_is_hardly_known(
    base, random_rows, figure, limit, words
):
    overview = {"audited": random_rows, "advice": Advice("too_early", "")}
    resampling = base.latest.resampling._replace(variance=Estimate(*[0.05] * 3))
    found = altered(
        base, overview, accuracy=figure, resampling=resampling, held_out=40, doubts=CLEAN
    )
    assert found.diagnosis.limit == limit
    assert words in summary(found)[1]


@pytest.mark.parametrize(
    ("seen", "named"),
    [
        ((4, 5, 1), True),
        ((3, 2, 2), False),  # as on segment, where the estimate's favourite was wrong
        ((2, 2, 0), False),
        ((1, 1, 12), False),  # the labels point elsewhere
    ],
)
def test_classes_are_called_most_confused_only_if_the_labels_show_it(base, seen, named):
    cells = [("ant", "bee", 30), ("bee", "ant", 9), ("cat", "ant", 20)]
    pair = most_confused([Confusion(*cell, n) for cell, n in zip(cells, seen, strict=True)])
    assert pair == (("ant", "bee") if named else None)
    page = Report([base._replace(latest=base.latest._replace(most_confused=pair))]).to_html()
    assert ("confuses “ant” and “bee” most often" in page) == named


def test_coin_tosses_earn_no_claim_that_real_labels_do(tmp_path, report, found):
    frame, _ = clouds(400)
    tosses = np.random.default_rng(1).choice(["heads", "tails"], 400)
    with Session.create(tmp_path / "s.qbc", frame, classes=["heads", "tails"]) as session:
        for count in (20, 40, 50):
            work(session, tosses, count)
            session.retrain()
        tossed, text = findings(session)
    (level,) = tossed["latest"]["thresholds"]
    assert level["accuracy"]["low"] < 0.5 < level["accuracy"]["high"]
    assert tossed["diagnosis"]["limit"] is None
    assert not any(signs["columns"] for signs in tossed["signs"])
    real = " ".join(str(report).split())
    for claim in ("not clearly better than guessing", "can't tell whether the surer predictions"):
        assert (claim in text, claim in real) == (True, False)
    for claim in ("Doubtful labels", "What tells the classes apart", "confidence at least"):
        assert (claim in text, claim in real) == (False, True)
    assert len(found["latest"]["thresholds"]) > 2


@pytest.mark.parametrize(
    ("gain", "verdict"),
    [
        (Estimate(0.07, 0.02, 0.1), ("variance", True, "label")),
        (Estimate(0.02, -0.02, 0.06), (None, None, "export")),
        (Estimate(0.0, -0.02, 0.02), ("bias", False, "better_features")),
        (None, (None, None, "export")),
    ],
)
def test_a_labelled_file_is_judged_by_its_last_doubling(base, gain, verdict):
    found = altered(
        base, {"unlabelled": 0}, last_doubling=gain, doubts=CLEAN, measured_on="labelled"
    )
    said = found.diagnosis
    assert (said.limit, said.more_labels_help, said.action) == verdict
    assert ("can't tell which" in summary(found)[1]) == (said.limit is None)


@pytest.mark.parametrize("starved", [True, False])
def test_the_last_doubling_is_measured(tmp_path, starved):
    if starved:  # few labels for so many features
        points = np.random.default_rng(0).normal(size=(600, 200))
        frame, truth = pd.DataFrame(points), points.sum(axis=1) > 0
    else:
        frame, truth = clouds(600, apart=2)
    frame = frame.rename(columns=str).assign(label=[f"c{name}" for name in truth])
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        found, text = findings(session)
    assert found["diagnosis"]["more_labels_help"] is starved
    assert ("would probably stay with more labels" in text) is not starved
    assert "Going from half of these labels to all gives" in text


def test_random_labels_do_not_seem_to_gain_from_doubling(tmp_path):
    rng = np.random.default_rng(6)  # a lucky draw, with 12 points between half and all
    frame = pd.DataFrame(rng.normal(size=(150, 6)), columns=list("abcdef"))
    frame["label"] = rng.choice(list("xyz"), 150)
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        assert not findings(session)[0]["diagnosis"]["more_labels_help"]


@pytest.mark.parametrize(
    ("other", "lead"),
    [
        ({"accuracy": Estimate(0.77, 0.6, 0.9)}, "a and b can't be told apart"),
        ({"accuracy": Estimate(0.6, 0.55, 0.65)}, "a is the most accurate: 32.0 points above b"),
        ({"accuracy": Estimate(0.6, 0.55, 0.65), "name": "x"}, "The sessions are of different"),
    ],
)
def test_a_comparison_ranks_only_what_it_can(base, other, lead):
    first = altered(base, {"location": "a", "accuracy": Estimate(0.92, 0.83, 1)})
    text = Report([first, altered(base, {"location": "b", **other})]).to_text()
    assert text.splitlines()[3].startswith(f"Result: {lead}")


def test_a_model_has_one_error_rate_or_the_difference_is_explained(base):
    latest, error = base.latest, base.latest.ambiguity.error
    assert error == pytest.approx([1 - latest.accuracy[end] for end in (0, 2, 1)])
    assert latest.decompositions.definitions["domingos"].bias == pytest.approx(error)
    other = latest._replace(accuracy=Estimate(0.5, 0.4, 0.6))
    same, differing = (Report([base._replace(latest=each)]).to_html() for each in (latest, other))
    assert "own error differs" not in same
    assert differing.count("own error differs") == 2


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        (Estimate(-0.02, -0.1, 0.06), "whether their vote beats an average member"),
        (Estimate(0.04, 0.01, 0.07), "their vote has 4.0 points less error"),
    ],
)
def test_voting_is_said_to_help_or_harm_only_beyond_chance(base, gain, words):
    latest = base.latest._replace(ambiguity=base.latest.ambiguity._replace(ambiguity=gain))
    page = Report([base._replace(latest=latest)]).to_html()
    assert words in page
    assert ("can fall below 0" in page) == (gain.low < 0)


def test_with_old_labels_the_opening_says_what_changes_and_how_to_list_it(base):
    def shown(*voters):
        found = base._replace(status=replace(base.status, voters=[*voters]))
        done = altered(found, {"advice": Advice("stop", "Stop.")}, doubts=base.latest.doubts)
        return " ".join(Report([done]).to_text(100).split())

    old = VoterFigures("old", 900, 150, 130, Estimate(0.9, 0.8, 0.95), 70, 88)
    text, plain = shown(old), shown()
    opening = text.partition("Why isn't it better?")[0]
    assert "What to check: The result changes about 88 votes of “old”." in opening
    assert opening.count("about 88") == 1
    assert "qbc_label differs from qbc_vote in" in opening
    assert opening.count("--predictions --votes`") == 2
    for claim in ("Look again at", "with another set of labels", "--predictions`"):
        assert (claim in text, claim in plain) == (False, True)
    assert "The result" not in shown(old._replace(changed=0))
    assert "may change votes of “old”" in shown(old._replace(changed=None))
    assert "88 votes of “old”, the most of" in shown(old._replace(name="rule", changed=3), old)


def test_a_list_quotes_names_and_never_leaves_out_just_one():
    assert quoted("abcd") == "“a”, “b”, “c” and “d”"
    assert quoted("abcde") == "“a”, “b”, “c” and 2 others"


def test_a_change_in_error_has_no_sign_to_misread(report):
    said = change_in_error(Estimate(-0.033, -0.084, 0.061))
    assert said == "3.3 points less error (95% interval 8.4 less to 6.1 more)"
    assert re.search(
        r"their vote has .*? error \(95% interval [\d.]+ (less|more) to",
        report.to_html(),
    )


def test_a_hint_names_the_session_and_starts_a_line(base):
    found = altered(base, {"location": "my <rows>.qbc", "accuracy": Estimate(0.8, 0.6, 0.9)})
    assert "\n`qbc label 'my <rows>.qbc' --audit 50`.\n" in Report([found]).to_text(60)
    assert "<code>qbc label &#39;my &lt;rows&gt;.qbc&#39; --audit" in Report([found]).to_html()


def test_every_goal_has_its_part_of_the_report():
    assert GOALS.keys() == SESSION_GOALS.keys()


def test_a_goal_gives_the_headline_the_advice_and_its_own_json(base, monkeypatch):
    goal = SimpleNamespace(
        ABOUT_THE_COMMITTEE=True,
        sections=lambda found: {},
        headline=lambda found: ["Nearly", "there."],
        advice=lambda found: ["Find three more."],
        to_json=lambda found: {"goal": {"reached": found.status.goal.reached}},
    )
    monkeypatch.setitem(GOALS, "other", goal)
    other = base._replace(status=replace(base.status, goal=Progress("other", False)))
    usual, found = Report([base, other]).to_dict()["sessions"]
    assert (found["summary"][0], found["summary"][-1]) == ("Nearly there.", "Find three more.")
    assert found["goal"] == {"reached": False}
    assert found.keys() - usual.keys() == {"goal"}
    assert "The model is right on" in usual["summary"][0]
    assert "The model is right on" not in Report([other]).to_text()
