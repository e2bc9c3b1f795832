"""All that a report finds in one session. These names are the keys of its JSON.

Shares run from 0 to 1, intervals are 95% ones, and None is what cannot be told.
"""

from typing import Any, Literal, NamedTuple

from qbc_labeling.estimates.intervals import Advice, Estimate
from qbc_labeling.goals.base import Status

# The unlabelled rows, through the audit items; or the labelled items, as they come.
Basis = Literal["unlabelled", "labelled"]
Limit = Literal["variance", "bias", "noise", "little"]
LabelNoise = Literal["likely", "possible"]
Action = Literal["label", "audit", "fix_labels", "better_features", "export"]


class Terms(NamedTuple):
    noise: Estimate | None  # None with one answer per item
    bias: Estimate
    variance: Estimate
    error: Estimate


class Decompositions(NamedTuple):
    """The members' error, from one round's held-out votes."""

    labels: int
    measured_on: Basis
    definitions: dict[str, Terms]
    unbiased_variance: Estimate
    biased_variance: Estimate
    uncorrected: dict[str, float]  # the general terms, as plain means over the labelled items


class Ambiguity(NamedTuple):
    """E = Ē − Ā under 0-1 loss."""

    error: Estimate
    mean_error: Estimate
    ambiguity: Estimate
    good_diversity: Estimate
    bad_diversity: Estimate


class Resampling(NamedTuple):
    """The whole committee, refitted on resampled labels. Variances are Kohavi and Wolpert's."""

    refits: int
    rows: int
    variance: Estimate


class MemberFigures(NamedTuple):
    name: str
    weight: float  # 0 when pruned
    error: Estimate | None


class Pruning(NamedTuple):
    members: list[MemberFigures]
    kept: int
    cost: Estimate | None  # the error of the kept members' vote less that of all members' vote
    changed: Estimate | None  # the share of unlabelled rows on which those two votes differ


class ClassFigures(NamedTuple):
    name: str
    labelled: int
    precision: Estimate | None
    recall: Estimate | None
    total: Estimate | None  # rows in the whole file


class TagFigures(NamedTuple):
    """What a session with tags adds to a tag's `ClassFigures`."""

    name: str
    unknown: int  # labelled items whose answer is older than the tag
    definitions: dict[str, Terms] | None  # of the members' error on this tag alone
    shared: int  # items on which several people have answered for it
    agreement: Estimate | None
    alpha: Estimate | None


class Confusion(NamedTuple):
    label: str
    predicted: str
    rows: float
    labelled: int = 0  # labelled items whose held-out vote falls in this cell


class Threshold(NamedTuple):
    confidence: float
    coverage: float
    accuracy: Estimate | None


class DoubtfulLabel(NamedTuple):
    row: int  # of the file, from 0
    label: Any  # a class, or a list of tags
    predicted: Any
    confidence: float
    text: str
    images: tuple[str, ...] = ()  # the paths of the item's files
    session_row: int | None = None  # differs from ``row`` in a simulation, which takes a sample


class DoubtfulLabels(NamedTuple):
    """Labels that the held-out vote goes against, and that nobody has looked at again."""

    disputed: int
    sure: int  # labels whose vote is surer than that on a typical row
    sure_disputed: int
    worst: list[DoubtfulLabel]
    error: float = 0.0  # of the committee that cast those votes, on a typical row


class Signs(NamedTuple):
    """What tells a class's labelled items from the others, by more than chance explains."""

    name: str
    words: tuple[str, ...]
    columns: dict[str, str]  # such as "high (42)", "= red" or "blank"


class Leak(NamedTuple):
    """A column or word that alone tells some classes from all the others."""

    kind: Literal["column", "word"]
    name: str
    classes: list[str]


class AnswerCounts(NamedTuple):
    labels: int
    skips: int
    median_seconds: float | None


class Pace(NamedTuple):
    imported: int
    undone: int
    minutes: float
    all: AnswerCounts
    by_reason: dict[str, AnswerCounts]


class Agreement(NamedTuple):
    """Of the items that have several answers."""

    items: int
    agreement: Estimate
    alpha: Estimate | None
    definitions: dict[str, Terms] | None  # None without held-out votes
    noise: Estimate


class AnnotatorGroup(NamedTuple):
    labels: int
    shared: int
    agrees_with_others: float | None
    agrees_with_committee: float | None


class Annotator(NamedTuple):
    name: str
    work: AnswerCounts
    audit: AnnotatorGroup
    queried: AnnotatorGroup


class Team(NamedTuple):
    conflicts: int
    audit: Agreement | None
    queried: Agreement | None
    annotators: list[Annotator]


class CurvePoint(NamedTuple):
    labels: int
    accuracy: Estimate


class ExperimentResult(NamedTuple):
    """One setting of an experiment: so many features per member, and so many members."""

    features: int
    members: int
    measured_on: Basis
    definitions: dict[str, Terms]


class Overview(NamedTuple):
    """The counts, and the figures that `qbc status` gives too."""

    name: str
    location: str  # never with a password
    items: int
    labelled: int
    unlabelled: int  # rows with no label, of their own or through a copy
    audited: int
    learner: str | None  # the user's own, if it made the rounds
    retrained: bool  # the saved round was missing or old, so the report trained its own
    labels_since: int
    regrouped_at: int | None  # the labels of the last round before the classes changed
    stale: bool
    accuracy: Estimate | None
    baseline: float | None
    advice: Advice
    measure: str  # what ``accuracy`` and ``baseline`` are: "F1" for tags
    sampled: bool  # its rows are a simulation's sample of the file


class RoundFigures(NamedTuple):
    """What rests on the latest round's held-out votes."""

    measured_on: Basis
    held_out: int  # labelled items with a held-out vote
    accuracy: Estimate
    decompositions: Decompositions
    ambiguity: Ambiguity
    resampling: Resampling | None
    last_doubling: Estimate | None  # what all labels gain over half; on the "labelled" basis only
    pruning: Pruning
    confusion: list[Confusion]
    thresholds: list[Threshold]
    doubts: DoubtfulLabels
    most_confused: tuple[str, str] | None = None  # two classes, where the labels show it clearly


class ErrorParts(NamedTuple):
    """The committee's error by what would remove it. The ranges are rough, and no 95% intervals."""

    variance: Estimate  # many more labels
    noise: Estimate  # mending the wrong answers
    bias: Estimate  # neither


class Diagnosis(NamedTuple):
    limit: Limit | None
    more_labels_help: bool | None
    action: Action
    slips: LabelNoise | None  # what the held-out votes say of wrong labels
    parts: ErrorParts | None
    like_guessing: bool  # it has labels enough, and yet is not clearly better than a guess


class Findings(NamedTuple):
    status: Status  # for the goal's part of the report; not in the JSON
    overview: Overview
    diagnosis: Diagnosis
    learning_curve: list[CurvePoint]
    latest: RoundFigures | None
    by_round: list[Decompositions]
    classes: list[ClassFigures]
    tags: list[TagFigures]
    signs: list[Signs]
    leaks: list[Leak]
    pace: Pace
    team: Team | None
    experiments: dict[str, list[ExperimentResult]]  # those asked for; empty with too few labels
