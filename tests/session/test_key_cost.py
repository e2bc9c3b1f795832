"""What a key press costs, counted and not timed, and the kept counts that make it cheap."""

from collections import Counter
from random import Random

import pandas as pd
import pytest
from sqlalchemy import Engine, event

from benchmarks.proxy import Proxy
from qbc_labeling import Session
from qbc_plugin import QbcError
from qbc_storage.records import Ask, Round
from qbc_tui.state import ScreenState
from tests.session.helpers import blobs, new_session


def screen_of(session):
    state = ScreenState(session)
    state.refresh()
    return state


def press(state, label):
    assert state.do(lambda: state.label(label)) is None


@pytest.mark.parametrize("options", [{}, {"overlap": 0.5}, {"target": "90%"}], ids=str)
def test_an_answer_takes_ten_statements_in_five_round_trips_at_most(postgres_url, options):
    new_session(postgres_url, rows=400).close()
    truth, costs = blobs(400)[1], {}
    with Proxy(postgres_url) as proxy, Session.open(proxy.url) as session:
        session.configure(**options)
        state = screen_of(session)
        for number in range(50):
            if number % 15 == 0:
                session.retrain()
                state.refresh()
            proxy.take_counts()
            press(state, truth[state.item.row])
            costs.setdefault(state.item.reason, []).append(proxy.take_counts())
        state.refresh()
        assert proxy.take_counts() == (4, 2)
    assert {"audit", "disagreement"} <= costs.keys()
    assert min(costs["disagreement"]) <= ((9, 5) if "overlap" in options else (8, 4))
    every = sorted(cost for found in costs.values() for cost in found)
    assert every[-1][0] <= 10
    assert every[-2][1] <= 5  # one more to load frozen predictions, once


@pytest.fixture
def steps():
    """Hundreds of the steps that SQLite takes."""
    taken = Counter()

    def watch(connection):
        connection.connection.set_progress_handler(lambda: taken.update(["all"]), 100)

    event.listen(Engine, "engine_connect", watch)
    yield taken
    event.remove(Engine, "engine_connect", watch)


@pytest.mark.parametrize("options", [{}, {"target": "90%"}], ids=str)
@pytest.mark.filterwarnings("ignore:The labelled rows can be told")
def test_a_key_press_does_no_more_work_with_more_labels(tmp_path, steps, options):
    work = []
    for labels in 100, 4000:
        # The labelled rows come first, and no round has seen them yet.
        frame = pd.DataFrame({"x": range(8000)}).assign(y=pd.Series(["a", "b"] * (labels // 2)))
        with Session.create(tmp_path / f"{labels}.qbc", frame, label_column="y") as session:
            session.configure(**options)
            state = screen_of(session)
            steps.clear()
            for _ in range(20):
                press(state, "a")
            for step in state.skip, state.undo, state.redo:
                state.do(step)
            state.refresh()
            work.append(steps["all"])
            assert state.status.labelled == labels + 20
            assert state.status.audited
    assert 0 < work[1] < 1.5 * work[0]  # with half the rows left, a random one takes two guesses


def test_the_kept_counts_are_those_of_the_tables_after_any_change(where):
    frame = pd.DataFrame({"x": [n % 12 for n in range(20)], "y": ["a", "b"] + [None] * 18})
    Session.create(where, frame, label_column="y").close()
    rng = Random(0)
    with Session.open(where, "ann") as ann, Session.open(where, "bob") as bob:
        ann.configure(overlap=0.5)

        def save_round():
            with ann.store.write() as tx:
                tx.rounds.add(Round(0, 0, 0, tx.events.revision() - 1, 0, 20, {}, {}), None)

        def at_random():
            who, row = rng.choice([ann, bob]), rng.randrange(20)
            label = rng.choice(who.classes)
            steps = [who.undo, who.redo, lambda: who.skip(row), lambda: who.flag(row)]
            rng.choice([*steps, *[lambda: who.label(row, label)] * 3])()

        more = pd.DataFrame({"x": [0, 5, 30], "y": [None, "a", "b"]})
        for change in (
            *[at_random] * 15,
            save_round,
            lambda: ann.add(more, label_column="y", new_rows=True),
            ann.undo_add,
            *[at_random] * 15,
            lambda: ann.merge_class("a", "b"),
            ann.undo,
        ):
            change()
            with ann.store.read() as tx:
                kept = tx.settings.get("counts")
                states, latest = tx.states.all(), tx.rounds.latest()
                originals = tx.items.originals(range(tx.items.count())).values()
                events = tx.events.find(after=latest.revision if latest else 0)
            covered = {state.original for state in states if state.answer}
            closed = covered | {state.original for state in states if state.skipped}
            expected = Counter(f"answer {list(s.answer)}" for s in states if s.answer)
            expected.update(covered=sum(original in covered for original in originals))
            expected.update(closed=sum(original in closed for original in originals))
            for name in "source", "agreement", "skipped", "flagged":
                expected.update(f"{name} {getattr(s, name)}" for s in states if getattr(s, name))
            assert kept == {"states": expected, "events": Counter(e.kind for e in events)}


def test_a_transaction_reads_its_own_changes_and_leaves_none_if_it_fails(where):
    ask = Ask(3, "it's 100%; --\\ %(x)s", 2.0, (1, 0))

    def fail():
        with session.store.write() as tx:
            assert (tx.queue.first(), tx.queue.free_rows()) == (queued[0], 60)
            tx.queue.replace([ask, Ask(4, "next", float("inf"))])
            assert repr(tx.queue.first()) == repr(ask)
            tx.leases.push("ann", ask, 60)
            assert tx.queue.first() == Ask(4, "next", float("inf"))
            assert (tx.leases.held_by("ann"), tx.queue.free_rows()) == ([ask], 59)
            tx.leases.release("ann", 3)
            tx.leases.push("bob", ask, 60)
            assert tx.leases.live() == {3: "bob"}
            raise QbcError("Stop.")

    with new_session(where) as session:
        with session.store.read() as tx:
            queued = tx.queue.all()
        with pytest.raises(QbcError, match="Stop"):
            fail()
        with session.store.read() as tx:
            assert (tx.queue.all(), tx.leases.live()) == (queued, {})
