import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_iris
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from benchmarks.bias_variance_speed import mlxtend_terms
from qbc_plugin.errors import QbcError
from qbc_reporting import bias_variance

SIX = ["kong_dietterich", "tibshirani", "kohavi_wolpert", "breiman_1", "breiman_2", "domingos"]
PARTS = ["noise", "bias", "variance"]
Q = [[0] * 3 + [1] * 5 + [2] * 2]


@st.composite
def cases(draw, most_answers=4):
    items, members = draw(st.integers(1, 6)), draw(st.integers(1, 7))
    labels, weights = st.integers(0, 3), st.floats(0.1, 5)
    return {
        "votes": draw(arrays(int, (items, members), elements=labels)),
        "y": draw(arrays(int, (items, draw(st.integers(1, most_answers))), elements=labels)),
        "member_weights": draw(st.none() | arrays(float, members, elements=weights)),
        "sample_weight": draw(st.none() | arrays(float, items, elements=weights)),
        "ties": draw(st.sampled_from(["first", "share"])),
    }


def by_the_book(p, q, best, main):
    error, n, b, v = 1 - p @ q, 1 - p[best], best != main, 1 - q[main]
    others = np.arange(len(p)) != main
    regret = p[best] - p[main]
    return [
        (n, b, v),
        (0, 1 - p[main], error - 1 + p[main]),
        (n, regret, error - n - regret),
        ((1 - p @ p) / 2, ((p - q) ** 2).sum() / 2, (1 - q @ q) / 2),
        (n, b * (error - n), (1 - b) * (error - n)),
        (n, regret * q[main], ((p[best] - p) * q)[others].sum()),
        (q[best] * n - np.delete(p * q, best).sum(), b, -q[best] if b else v),
    ]


@pytest.mark.parametrize(
    ("answers", "error", "expected"),
    [
        ([0], 0.7, [(0, 1, .5), (0, 1, -.3), (0, 1, -.3), (0, .39, .31), (0, .7, 0), (0, .5, .2),
                    (0, 1, -.3)]),
        ([[0] * 6 + [1] * 3 + [2]], 0.65, [(.4, 1, .5), (0, .7, -.05), (.4, .3, -.05),
                                           (.27, .07, .31), (.4, .25, 0), (.4, .15, .1),
                                           (-.05, 1, -.3)]),
    ],
)  # fmt: skip
def test_worked_examples(answers, error, expected):
    table = bias_variance(Q, answers)
    assert list(table.index) == ["general", *SIX]
    assert list(table.columns) == [*PARTS, "error"]
    assert_allclose(table[PARTS], expected, atol=1e-12)
    assert_allclose(table["error"], error)


@given(cases())
def test_the_six_add_up_and_have_the_right_signs(case):
    table = bias_variance(**case, split_variance=True)
    assert_allclose(table.loc[SIX, PARTS].sum(axis=1), table.loc[SIX, "error"], atol=1e-12)
    assert (table["bias"] > -1e-12).all()
    assert (table["noise"].drop("domingos") > -1e-12).all()
    assert (table["variance"].drop(["kong_dietterich", "tibshirani", "domingos"]) > -1e-12).all()
    domingos = table.loc["domingos"]
    assert min(domingos.unbiased_variance, domingos.biased_variance) > -1e-12
    assert domingos.unbiased_variance - domingos.biased_variance == pytest.approx(domingos.variance)


@given(cases())
def test_shared_ties_average_the_definitions_over_every_choice(case):
    table = bias_variance(case["votes"][:1], case["y"][:1], ties="share")
    p, q = (np.bincount(row, minlength=4) / len(row) for row in (case["y"][0], case["votes"][0]))
    choices = itertools.product(np.flatnonzero(p == p.max()), np.flatnonzero(q == q.max()))
    expected = np.mean([by_the_book(p, q, *choice) for choice in choices], axis=0)
    assert_allclose(table[PARTS], expected, atol=1e-12)


@given(cases(most_answers=1))
def test_the_papers_equalities_hold_with_one_answer(case):
    table = bias_variance(**case)
    same = table.loc[["kong_dietterich", "tibshirani", "domingos"]]
    assert_allclose(same["bias"], table.bias["general"], atol=1e-12)
    assert_allclose(same["variance"], table.variance["domingos"], atol=1e-12)
    assert (table["variance"] <= table.variance["general"] + 1e-12).drop("kohavi_wolpert").all()
    assert (table.bias[["breiman_1", "breiman_2"]] <= table.bias["general"] + 1e-12).all()
    assert_allclose(table["noise"], 0, atol=1e-12)
    assert "folded into bias" in table.attrs["note"]


@given(cases(most_answers=1))
def test_general_terms_agree_with_mlxtend_ties_included(case):
    votes, y = case["votes"], case["y"][:, 0]
    ours = bias_variance(votes, y).loc["general", ["error", "bias", "variance"]]
    assert_allclose(ours, mlxtend_terms(votes.T, y), atol=1e-12)


@given(cases())
def test_items_and_classes_average_to_the_whole(case):
    case["sample_weight"] = None
    items = bias_variance(**case, by="item").groupby("definition", sort=False).mean()
    assert_frame_equal(items, bias_variance(**case))
    case["y"] = y = case["y"][:, 0]
    classes = bias_variance(**case, by="class").loc["breiman_2"]
    shares = [(y == label).mean() for label in classes.index]
    assert_allclose(shares @ classes, bias_variance(**case).loc["breiman_2"], atol=1e-12)


def test_weights_count_as_repeats():
    rng = np.random.default_rng(0)
    votes, y = rng.integers(3, size=(40, 4)), rng.integers(3, size=40)
    members, items = np.array([1, 2, 3, 0]), rng.integers(3, size=40)
    weighted = bias_variance(votes, y, member_weights=members / 10, sample_weight=items)
    repeated = bias_variance(votes.repeat(members, 1).repeat(items, 0), y.repeat(items))
    assert_frame_equal(weighted, repeated)


@pytest.mark.parametrize(
    "labels",
    [["a", "b", "nan"], [-1, 0, 1], [0.5, 1.5, 2.5], [7, 10**12, 10**13], [1, 2.5, "1"],
     np.array([0, 200, 255], np.uint8), pd.date_range("2020", periods=3)],
)  # fmt: skip
def test_any_type_of_label(labels):
    rng = np.random.default_rng(1)
    votes, y = rng.integers(3, size=(30, 4)), rng.integers(3, size=30)
    expected = bias_variance(votes, y)
    named = [[labels[vote] for vote in row] for row in votes], [labels[label] for label in y]
    assert_frame_equal(bias_variance(*named), expected)
    assert_frame_equal(bias_variance(pd.DataFrame(named[0]), pd.Series(named[1])), expected)


@pytest.mark.parametrize(
    "votes",
    [[[0, 0, 1], [1, None, None]], np.array([[0, 0, 1], [1, np.nan, np.nan]]), [[0, 0, 1], [1]],
     np.ma.masked_equal([[0, 0, 1], [1, 9, 9]], 9),
     pd.DataFrame([[0, 0, 1], [1, None, None]], dtype="Int64")],
)  # fmt: skip
def test_missing_votes_leave_the_others_to_share(votes):
    assert_frame_equal(bias_variance(votes, [0, 0]), bias_variance([[0, 0, 1], [1, 1, 1]], [0, 0]))


def test_an_item_without_votes_or_label_is_left_out_with_a_warning():
    votes, y = [["a", "b", "a"], [None] * 3, ["a"] * 3], pd.Series(["a", "b", None], [5, 6, 7])
    with pytest.warns(UserWarning, match="2 of 3 items"):
        assert_frame_equal(bias_variance(votes, y), bias_variance(votes[:1], y[:1]))
    with pytest.warns(UserWarning, match="2 of 3 items"):
        items = bias_variance(votes, y, by="item").loc["general"]
    assert items["bias"].isna().to_dict() == {5: False, 6: True, 7: True}
    with pytest.warns(UserWarning, match="1 of 1 items"):
        assert bias_variance([[None, None]], ["a"]).isna().all(axis=None)


def test_ragged_answers_give_noise_and_tied_ones_split_between_classes():
    votes, y = [["a"], ["a"]], [["a", "b"], "a"]
    table = bias_variance(votes, y)
    assert table.loc["general"].tolist() == [0.25, 0.25, 0, 0.25]
    assert "note" not in table.attrs
    noise = bias_variance(votes, y, by="class").loc["general", "noise"]
    assert noise.to_dict() == pytest.approx({"a": 1 / 6, "b": 0.5})


def test_chunks_do_not_show():
    rng = np.random.default_rng(2)
    votes, y = rng.integers(900, size=(700, 5)), rng.integers(900, size=700)
    votes[:, 0] = y
    assert bias_variance(votes, y).error["general"] == pytest.approx((votes != y[:, None]).mean())


@pytest.fixture(scope="module")
def iris():
    X, y = load_iris(return_X_y=True)
    names = np.array(["setosa", "versicolor", "virginica"])[y]
    return X[::2, :2], names[::2], X[1::2, :2], names[1::2]


def test_a_fitted_committee_votes_in_its_own_labels_and_weights(iris):
    X, y, X_test, y_test = iris
    forest = RandomForestClassifier(7, random_state=0).fit(X, y)
    codes = np.array([tree.predict(X_test) for tree in forest.estimators_], int).T
    expected = bias_variance(forest.classes_[codes], y_test)
    assert_frame_equal(bias_variance(forest, y_test, X=X_test), expected)
    voting = VotingClassifier(
        [("a", GaussianNB()), ("b", DecisionTreeClassifier())], weights=[1, 0]
    )
    table = bias_variance(voting.fit(X, y), y_test, X=X_test)
    assert table.error["general"] == pytest.approx(1 - GaussianNB().fit(X, y).score(X_test, y_test))


def test_refits_show_that_bagging_lowers_variance(iris):
    X, y, X_test, y_test = iris

    def refit(model):
        return bias_variance(model, y_test, X=X_test, train=(X, y), resamples=12, random_state=0)

    tree = DecisionTreeClassifier()
    assert_frame_equal(refit(tree), refit(tree))
    assert refit(BaggingClassifier(tree)).variance["general"] < refit(tree).variance["general"]
    assert not hasattr(tree, "tree_")


def test_refits_take_sparse_rows_and_resamples_that_lose_a_class():
    X, y = sp.coo_array(np.ones((6, 2))), [0, 0, 0, 0, 0, 1]
    table = bias_variance(LogisticRegression(), y, X=X, train=(X, y), resamples=9, random_state=0)
    assert table.bias["general"] == pytest.approx(1 / 6)


@pytest.mark.parametrize(
    ("votes", "y", "options", "message"),
    [
        ([0, 1], [0, 1], {}, "n_samples, n_members"),
        (np.empty((0, 3)), [], {}, "n_samples, n_members"),
        (np.zeros((2, 3, 2)), [0, 1], {}, "n_samples, n_members"),
        ([[0, 1, 1]], [0, 1, 1], {}, "each of the 1 items"),
        ([["0", "1"]], [0], {}, "same type"),
        ([[0.2, 0.9]], [1], {}, "not probabilities"),
        ([[0, 1]], [0], {"member_weights": [1]}, "each member"),
        ([[0, 1]], [0], {"sample_weight": [-1]}, "not negative"),
        ([[0, 1]], [0], {"by": "round"}, "'round'"),
        ([[0, 1]], [0], {"ties": "last"}, "'last'"),
        (RandomForestClassifier(), [0], {}, "X="),
        (RandomForestClassifier(), [0], {"X": [[0]]}, "not fitted"),
        (GaussianNB(), [0], {"train": ([[0]], [0])}, "X="),
        (GaussianNB(), [0], {"X": [[0]], "train": ([[0]], [0, 1])}, "1 training rows"),
        (GaussianNB(), [0], {"X": [[0]], "train": ([[0]], [0]), "resamples": 1}, "2 or more"),
    ],
)
def test_bad_input_is_refused(votes, y, options, message):
    with pytest.raises(QbcError, match=message):
        bias_variance(votes, y, **options)
