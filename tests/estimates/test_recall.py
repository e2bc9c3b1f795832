from functools import cache
from itertools import product
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbc_labeling.estimates.recall import ENOUGH, RISK, draws_needed, too_many_missed, weigh
from qbc_labeling.estimates.remaining import estimate_remaining
from qbc_labeling.ledger.reading import LIKELY, Read, Reading, Sampled


def misses(population, count, found):
    return [Sampled(0, population - n, found, False) for n in range(count)]


@given(st.integers(0, 5000), st.integers(1, 100))
def test_the_fewest_missed_rows_that_spoil_a_recall(found, percent):
    missed = too_many_missed(found, percent / 100)
    assert 100 * found < percent * (found + missed)
    assert 100 * found >= percent * (found + missed - 1)


def test_without_a_find_the_p_value_is_the_chance_of_missing_them_all():
    evidence = weigh(misses(10, 4, 38), 38, 3)
    assert evidence.p_value == pytest.approx((6 * 5 * 4) / (10 * 9 * 8))
    needed = draws_needed(weigh([], 38, 3), 1000, 3)
    passed = [weigh(misses(1000, needed + n, 38), 38, 3).best >= ENOUGH for n in (-2, 0)]
    assert passed == [False, True]


def test_a_drawn_find_costs_evidence_and_an_unanswered_draw_holds_it_back():
    first = [Sampled(0, 10, 37, True), Sampled(0, 9, 38, False)]
    assert weigh(first, 38, 3).now == pytest.approx(log(1 / 4 * 9 / 6))
    skipped = weigh([Sampled(0, 10, 38, None), *misses(10, 6, 38)], 38, 3)
    assert (skipped.now > ENOUGH, skipped.p_value) == (True, 1)


@pytest.mark.parametrize(("hidden", "searches"), [*product([2, 3, 4], [0, 1])])
def test_the_exact_chance_of_a_false_stop_is_within_the_risk(hidden, searches):
    """Every course that the draws can take. A search may turn one up after the fifth draw."""
    known, recall = 12, 0.9

    @cache
    def false_stop(draws, unread, found):
        left = known + hidden - found
        if found >= recall * (known + hidden):
            return 0.0
        if weigh(draws, found, too_many_missed(found, recall)).best >= ENOUGH:
            return 1.0
        if searches and len(draws) == 5 and unread == 35:
            return false_stop(draws, unread - 1, found + 1)
        courses = [(True, left / unread), (False, 1 - left / unread)]
        return sum(
            chance * false_stop((*draws, Sampled(0, unread, found, find)), unread - 1, found + find)
            for find, chance in courses
            if chance
        )

    risk = false_stop((), 40, known)
    assert risk <= RISK
    assert searches or risk > RISK / 2  # so it is not needlessly cautious


def ranked(finds, read):
    return [Read(int(n in finds), LIKELY) for n in range(read)]


def test_the_estimate_follows_the_shape_of_the_curve():
    dried = estimate_remaining(Reading(ranked(range(0, 60, 2), 600), [], 1400))
    steady = estimate_remaining(Reading(ranked(range(0, 600, 20), 600), [], 1400))
    assert dried[0] <= 2
    assert dried[2] < 20 < steady[0]
    assert steady[1] < 70 < steady[2]
    assert estimate_remaining(Reading(ranked([0], 5), [], 1400)) is None


def test_random_draws_correct_an_estimate_that_the_ranking_misled():
    items, finds = ranked(range(0, 60, 2), 600), np.arange(400) % 20 == 0
    before = 30 + np.cumsum(finds) - finds
    draws = [Sampled(0, 1400 - n, before[n], finds[n]) for n in range(400)]
    items += [Read(int(find), "audit") for find in finds]
    _, low, high = estimate_remaining(Reading(items, draws, 1000))
    assert 10 < low < 50 <= high
