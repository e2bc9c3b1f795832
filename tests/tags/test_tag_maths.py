import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from qbc_labeling.answers.tags import Tags, codes_of, present_in
from qbc_labeling.estimates.f1 import baseline_f1, estimate_f1
from qbc_labeling.estimates.sample import AuditedSample
from qbc_labeling.ledger.round_votes import TagVotes, Votes
from qbc_labeling.model.tag_committee import best_cuts
from qbc_labeling.model.tag_logit import fit_logit

IDS = np.array([0, 3, 63, 64, 999])
matrices = st.lists(st.lists(st.booleans(), min_size=5, max_size=5), min_size=1, max_size=8)


@given(matrices)
def test_codes_and_columns_say_the_same_for_any_ids(rows):
    present = np.array(rows)
    codes = codes_of(present, IDS)
    assert [Tags().answer(code) for code in codes] == [tuple(IDS[row]) for row in present]
    assert (present_in(codes, IDS) == present).all()


@given(matrices, matrices)
def test_the_scores_are_scikit_learns_micro_and_macro_f1(said, there):
    said, there = np.array(said[: len(there)]), np.array(there[: len(said)])
    there[0, 0] = True
    occurring = np.flatnonzero(there.any(axis=0))
    assert Tags().scores(codes_of(said, IDS), codes_of(there, IDS)) == pytest.approx(
        (
            f1_score(there, said, average="micro"),
            f1_score(there, said, average="macro", labels=occurring),
        )
    )


@pytest.mark.parametrize(
    ("answers", "merged"),
    [
        ([(1, 2), (1, 3), (2, 3)], ((1, 2, 3), "majority")),
        ([(1,), (2,), ()], ((), "majority")),
        ([(1, 2), (2, 3)], ((1, 2), "tied")),
        ([(), ()], ((), "agreed")),
    ],
)
def test_people_are_outvoted_tag_by_tag(answers, merged):
    assert Tags().merge(answers) == merged


@given(st.lists(st.floats(0.01, 0.99), min_size=1, max_size=7))
def test_no_set_of_predictions_beats_the_cut(chances):
    chances = np.array(chances)

    def expected_f1(said):
        return 2 * chances @ said / (sum(said) + chances.sum())

    best = max(map(expected_f1, itertools.product([0, 1], repeat=len(chances))))
    assert expected_f1(chances > best_cuts(chances[:, None])) == pytest.approx(best, abs=1e-6)


def test_the_logit_is_logistic_regression_and_ignores_unknown_pairs():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 3))
    present = (rng.random(x.shape) < 1 / (1 + np.exp(1 - 2 * x))).astype(int)
    table = np.column_stack([np.ones(x[10:].size), x[10:].ravel()])
    theirs = LogisticRegression(C=4, fit_intercept=False, tol=1e-8).fit(table, present[10:].ravel())
    present[:10] = -1
    ours = fit_logit([np.ones(1), x], present, [(0, 2), (0, 2)])
    np.testing.assert_allclose(ours, theirs.coef_[0], atol=1e-3)
    assert fit_logit([np.ones(1), x], present * 0 - 1, [(1, 2), (3, 2)]).tolist() == [1, 3]


def sample_of_a_pool(seed, audited, overrated=1.0):
    """The tags occur ``overrated`` times less often than the probabilities say."""
    rng, labelled = np.random.default_rng(seed), audited + 100
    chances = rng.beta(0.2, 0.6, (labelled + 1500, 4))
    there, cuts, tags = rng.random(chances.shape) < chances / overrated, np.full(4, 0.4), IDS[:4]
    by_tag = TagVotes(tags, 1 * there[:labelled], chances[:labelled], chances[labelled:], cuts)
    votes = dict.fromkeys(Votes.__annotations__) | {"pool_copies": np.ones(1500), "by_tag": by_tag}
    votes = Votes(**votes | {"labels": codes_of(there[:labelled], tags)})
    drawn = 1.0 * (np.arange(labelled) < audited)
    truth = f1_score(there[labelled:], chances[labelled:] > cuts, average="micro")
    return AuditedSample(votes, votes.labels, drawn, 0, 1500), truth, there[labelled:]


@pytest.mark.parametrize(("audited", "overrated"), [(20, 1.0), (600, 1.5)])
def test_the_interval_covers_and_the_audit_corrects_false_confidence(audited, overrated):
    found = [
        (estimate_f1(s), f1)
        for s, f1, _ in (sample_of_a_pool(n, audited, overrated) for n in range(40))
    ]
    assert np.mean([low <= truth <= high for (_, low, high), truth in found]) >= 0.9
    assert np.mean([abs(figure.estimate - truth) for figure, truth in found]) < 0.03
    assert np.mean([high - low for (_, low, high), _ in found]) < 0.25


def test_the_baseline_is_the_best_that_the_same_tags_for_all_can_score():
    sample, _, there = sample_of_a_pool(0, 20)
    fixed = itertools.product([False, True], repeat=4)
    best = max(f1_score(there, np.tile(row, (1500, 1)), average="micro") for row in fixed)
    assert baseline_f1(sample) == pytest.approx(best, abs=0.02)
