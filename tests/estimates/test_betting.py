"""The bound, checked on every way that the draws on a small pool can fall."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qbc_labeling.estimates.answers_needed import Pool, cheapest_route, error_ratio
from qbc_labeling.estimates.betting import Bets

STAKES, FUNDS = np.array([0.3, 0.9]), np.array([0.4, 0.6])
# Each item is (copies, weight, wrong). The last one is answered by choice after the first draw.
pools = st.lists(
    st.tuples(st.integers(1, 3), st.floats(1, 6), st.booleans()), min_size=3, max_size=5
)


def every_outcome(items, draws):
    """Each order of draws: its chance, its bets, and the rows and wrong rows that are left."""
    copies, weights, wrong = (np.array(column, float) for column in zip(*items, strict=True))
    for order in permutations(range(len(items)), draws):
        if len(items) - 1 in order[1:]:
            continue
        left, chance, reach, seen, errors = np.ones(len(items)), 1.0, [], [], []
        for item in order:
            reach.append(left @ (copies * weights))
            probability = copies[item] * weights[item] / reach[-1]
            seen.append(min(wrong[item] * copies[item] / probability, reach[-1]))
            errors.append(left @ (copies * wrong))
            chance *= probability
            left[[item, -1]] = 0
        remaining = left @ (copies * wrong)
        bets = Bets(np.array(reach), np.array(seen), np.array(errors) - remaining, STAKES, FUNDS)
        yield chance, bets, int(left @ copies), remaining


@given(pools)
def test_at_the_true_number_the_wealth_is_a_martingale(items):
    items = [(1, 1.0, False), *items]  # with every row wrong, there would be nothing to bet on
    outcomes = list(every_outcome(items, 2))
    assert sum(chance for chance, *_ in outcomes) == pytest.approx(1)
    mean = sum(c * np.exp(bets.log_wealth(wrong)) for c, bets, _, wrong in outcomes)
    assert mean[1] == pytest.approx(1)
    assert mean[2] <= 1 + 1e-9
    assert (
        sum(c * np.exp(bets.log_wealth(wrong + 0.5)[-1]) for c, bets, _, wrong in outcomes)
        > mean[2]
    )


@settings(max_examples=25)
@given(pools, st.sampled_from([0.1, 0.4, 0.7]))
def test_the_bound_is_too_low_at_most_as_often_as_the_risk(items, risk):
    outcomes = every_outcome(items, len(items) - 2)
    false = sum(c for c, bets, rows, wrong in outcomes if bets.most_errors(rows, risk) < wrong)
    assert false <= risk + 1e-9


def test_a_worked_example():
    # All of 59 draws among 1,000 rows are right. Staking nearly all gives (1 − r/1000)^−59.
    bets = Bets(np.full(59, 1000.0), np.zeros(59), np.zeros(59), np.array([1 - 1e-9]), np.ones(1))
    assert bets.most_errors(1000, 0.05) == 49
    assert bets.most_errors(1000, 0.5) == 11


def test_the_forecast_follows_the_target_and_the_errors():
    def answers(wrong, allowed):
        pool = Pool(np.full(5000, wrong), np.ones(5000, int))
        return cheapest_route(pool, lambda _: allowed, lambda _: np.log(20)).answers

    assert answers(0, 250) == pytest.approx(3 / 0.05, rel=0.1)
    assert answers(0, 50) == pytest.approx(3 / 0.01, rel=0.1)
    assert answers(0, 250) < answers(0.03, 250) < answers(0.1, 250)
    assert 4500 <= answers(0.5, 250) <= 5000


@given(st.floats(0.02, 0.2), st.integers(10, 100), st.floats(0.5, 1.5))
def test_the_forecast_is_never_below_the_cost_of_a_faultless_model(wrong, allowed, tilt):
    chances = np.minimum(wrong * 2 * np.linspace(0, 1, 1000) ** tilt, 1)
    routes = [
        cheapest_route(Pool(each, np.ones(1000, int)), lambda _: allowed, lambda _: np.log(20))
        for each in (chances, 0 * chances)
    ]
    assert routes[0].answers >= 0.98 * routes[1].answers > 20


def test_draws_correct_the_expected_errors():
    assert error_ratio(0, 0) == pytest.approx(0.6)
    assert error_ratio(0, 200) < 0.05
    assert error_ratio(400, 200) == pytest.approx(2, rel=0.05)
