import numpy as np

from tests.estimates.helpers import world
from tests.estimates.test_advice import figures


def advice(predicted_rare):
    """Sure of every row, with 7 labels of the rare class among 200."""
    w = world(ease=100)
    labels = np.zeros_like(w.votes.labels)
    labels[np.flatnonzero(~w.audited)[:7]] = 1
    ranking = np.zeros_like(w.votes.pool_ranking)
    ranking[:predicted_rare] = 1
    votes = {"labels": labels, "predicted": labels, "votes": labels[:, None]}
    w = w.with_votes(**votes, pool_ranking=ranking)
    w.audit[:] = [draw._replace(answer=0) for draw in w.audit]
    return figures(w)["advice"]


def test_it_does_not_say_stop_while_the_errors_could_hide_most_of_a_rare_class():
    assert advice(predicted_rare=0)["state"] == "go_on"
    assert "--find" in advice(predicted_rare=0)["text"]
    assert advice(predicted_rare=170)["state"] == "stop"
