import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from qbc_pruning import order_members


def shared_mistakes(n_rows=400):
    """Two clusters. Members 0 to 4 all fail on the same scattered rows; 5 and 6 are perfect."""
    rng = np.random.default_rng(0)
    y = np.sort(rng.integers(2, size=n_rows))
    X = rng.normal(size=(n_rows, 3)) + 5 * y[:, None]
    flawed = y ^ (rng.random(n_rows) < 0.1)
    return X, np.column_stack([flawed] * 5 + [y] * 2)


def with_gaps(X):
    X = np.column_stack([X, np.full(len(X), np.nan), np.ones(len(X))])
    X[::9, 0], X[1, 1] = np.nan, np.inf
    return X


def as_categories(X):
    side = np.where(X.sum(axis=1) > 7.5, "high", "low")
    return pd.DataFrame({"side": side, "id": [f"row {row}" for row in range(len(X))]})


FORMS = [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.coo_array, with_gaps, as_categories]


def test_the_vote_alone_sides_with_the_majority():
    errors = order_members(shared_mistakes()[1]).errors
    assert errors[0] < errors[6]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("n_rows", [400, 1300])
@pytest.mark.filterwarnings("error")
def test_neighbours_expose_mistakes_that_most_members_share(form, n_rows):
    X, votes = shared_mistakes(n_rows)
    errors = order_members(votes, features=form(X)).errors
    assert errors == pytest.approx([0.1] * 5 + [0] * 2, abs=0.04)


def test_features_that_say_nothing_have_no_say():
    X, votes = shared_mistakes()
    noise = np.random.default_rng(1).normal(size=X.shape)
    errors = order_members(votes, features=noise).errors
    assert errors == pytest.approx(order_members(votes).errors, abs=0.01)


@pytest.mark.parametrize(
    "rows",
    [["a text"] * 400, [[1], [1, 2]] * 200, sparse.eye_array(400, 5000), {"a": range(400)}],
    ids=["texts", "ragged", "wide", "mapping"],
)
def test_other_rows_leave_the_estimate_to_the_votes(rows):
    votes = shared_mistakes()[1]
    assert np.array_equal(order_members(votes, features=rows).errors, order_members(votes).errors)


def test_an_automatic_size_follows_the_vote_even_where_it_is_wrong():
    X, votes = shared_mistakes()
    assert order_members(votes, size="auto", features=X).order.tolist() == [0]
