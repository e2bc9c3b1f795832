import queue
import subprocess
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest

from qbc_labeling import Session
from qbc_labeling.goals import goal_of
from qbc_labeling.loop import snapshots
from qbc_labeling.loop.background import BackgroundRounds
from qbc_labeling.loop.schedule import round_is_due, round_lock
from tests.session.helpers import answer, blobs, new_session


def wait_for(updates, kind):
    while (update := updates.get(timeout=120)).kind != kind:
        assert update.kind != "failed", update.text
    return update


def wait_until_no_round_is_due(session, updates):
    """A round may begin between two answers, and leave too few for another."""
    while True:
        wait_for(updates, "finished")
        with session.store.read() as tx:
            if not round_is_due(tx, goal_of(session.settings)):
                return tx.rounds.latest().labels


def test_a_round_is_stamped_and_its_queue_is_served(where):
    with new_session(where) as session:
        answer(session, 12)
        session.retrain()
        with session.store.read() as tx:
            latest, first = tx.rounds.latest(), tx.queue.all()[0]
            assert (latest.revision, latest.labels) == (tx.events.revision(), 12)
            assert not round_is_due(tx, goal_of(session.settings))
        assert sum(m["weight"] for m in latest.committee["members"]) == pytest.approx(1)
        assert session.next().row == first.item_id
        answer(session, 3)
        assert session.status().labels_since == 3
        with session.store.read() as tx:
            assert round_is_due(tx, goal_of(session.settings))


def test_the_same_seed_asks_the_same_items_across_restarts(tmp_path):
    def run(name, seed, restart):
        session, rows = new_session(tmp_path / name, rows=120, seed=seed), []
        for _ in range(3):
            rows += [item.row for item in answer(session, 8)]
            if restart:
                session.close()
                session = Session.open(tmp_path / name)
            session.retrain()
        session.close()
        return rows

    assert run("a.qbc", 1, False) == run("b.qbc", 1, True) != run("c.qbc", 2, False)


@pytest.mark.parametrize("labels", ["", "a", "aaa", "ab", "a" * 20 + "b" * 20 + "c"])
def test_rounds_run_on_few_and_lopsided_labels(tmp_path, labels):
    with new_session(tmp_path / "s.qbc", classes="abc") as session:
        for row, name in enumerate(labels):
            session.label(row, name)
        session.retrain()
        assert session.next().row >= len(labels)


def test_votes_are_kept_for_the_latest_round_and_geometric_checkpoints(tmp_path):
    with new_session(tmp_path / "s.qbc", rows=100) as session:
        answer(session, 18)
        for _ in range(9):
            answer(session, 2)
            session.retrain()
        with session.store.read() as tx:
            assert [labels for _, labels in tx.rounds.with_votes()] == [20, 26, 34, 36]


def test_a_large_pool_is_scored_by_turning_samples_and_the_last_best(tmp_path, monkeypatch):
    monkeypatch.setattr(snapshots, "WHOLE_POOL", 100)
    monkeypatch.setattr(snapshots, "POOL_SAMPLE", 60)
    with new_session(tmp_path / "s.qbc", rows=600) as session:
        answer(session, 12)
        before = session.view.snapshot().given
        session.retrain()
        answer(session, 2)
        after = session.view.snapshot().given
        assert len(before.pool) == len(after.pool) == 60
        assert len(np.intersect1d(before.pool, after.pool)) < 25
        assert len(after.carried) > 20
        assert not np.isin(after.items, [*after.pool, *after.carried]).any()


def test_one_round_runs_at_a_time_and_a_dead_holders_lock_expires(where):
    with new_session(where) as session:
        with round_lock(session.store, "another process") as held:
            assert held
            assert session.rounds.run(wait=False) is None
        with session.store.write() as tx:
            tx.locks.take("round", "a dead process", 0.3)
        before = session.status().rounds
        session.retrain()
        assert session.status().rounds == before + 1


def test_background_rounds_run_in_a_process_that_is_replaced_when_it_dies(tmp_path, monkeypatch):
    (tmp_path / "random.py").write_text("raise SystemExit('a script of the user')")
    monkeypatch.chdir(tmp_path)
    updates = queue.Queue()
    with new_session("s.qbc") as session:
        answer(session, 12)
        background = BackgroundRounds(session, updates.put)
        background.start()
        wait_for(updates, "finished")
        assert session.status().labels_since == 0
        children = psutil.Process().children()
        (worker,) = [p for p in children if "qbc_labeling.loop.worker" in p.cmdline()]
        worker.kill()
        assert "has stopped" in wait_for(updates, "failed").text
        answer(session, 5)
        background.poke()
        assert wait_until_no_round_is_due(session, updates) >= 16
        background.stop()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["random.py", "s.qbc"]


def test_rounds_follow_a_file_that_is_moved_before_or_after_the_worker_opens_it(tmp_path):
    updates = queue.Queue()
    with new_session(tmp_path / "a.qbc") as session:
        background = BackgroundRounds(session, updates.put)
        answer(session, 12)
        (tmp_path / "a.qbc").rename(tmp_path / "b.qbc")
        background.start()
        wait_for(updates, "finished")
        (tmp_path / "b.qbc").rename(tmp_path / "c.qbc")
        answer(session, 5)
        assert wait_until_no_round_is_due(session, updates) >= 16
        background.stop()
        assert len(session.store.take_notices()) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["c.qbc"]


def test_the_worker_runs_no_main_script_and_ends_with_its_parent(tmp_path):
    with new_session(tmp_path / "s.qbc") as session:
        answer(session, 12)
    (tmp_path / "unguarded.py").write_text(
        "import os; from qbc_labeling import Session\n"
        "from qbc_labeling.loop.background import BackgroundRounds\n"
        "del os.set_blocking; open('runs', 'a').write('.')\n"
        "rounds = BackgroundRounds(Session.open('s.qbc'), lambda u: print(u.kind, flush=True))\n"
        "rounds.start(); [rounds.poke() for _ in range(200_000)]; input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "unguarded.py"], cwd=tmp_path, **pipes) as parent:
        assert parent.stdout.readline().strip() == b"started"
        (worker,) = psutil.Process(parent.pid).children()
        assert "s.qbc" not in " ".join([*worker.cmdline(), *worker.environ().values()])
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            psutil.wait_procs([worker], timeout=0.05)
    assert (tmp_path / "runs").read_text() == "."


def test_a_failing_fit_is_reported_and_labeling_goes_on(tmp_path):
    class Broken:
        recipe = {}  # noqa: RUF012

        def fit(self, task):
            raise RuntimeError("out of cheese")

    updates = queue.Queue()
    with new_session(tmp_path / "s.qbc") as session:
        answer(session, 5)
        session.make_learner = lambda pool: Broken()
        background = BackgroundRounds(session, updates.put)
        background.start()
        assert "RuntimeError: out of cheese" in wait_for(updates, "failed").text
        assert len(answer(session, 50)) == 50
        background.stop()


def test_without_the_embedding_model_a_round_says_so_and_goes_on(tmp_path):
    frame, truth = blobs(30)
    frame["text"] = [f"the item is plainly {name} number {n}" for n, name in enumerate(truth)]
    (tmp_path / "empty").mkdir()
    with Session.create(tmp_path / "s.qbc", frame, classes="a,b", text_column="text") as session:
        session.configure(embed_model=str(tmp_path / "empty"))
        answer(session, 12)
        with pytest.warns(UserWarning, match="without embeddings"):
            session.retrain()
        assert session.status().labels_since == 0


def test_a_resumed_session_labels_without_the_heavy_libraries(tmp_path):
    new_session(tmp_path / "s.qbc").close()
    script = (
        "import sys; from qbc_labeling import Session; s = Session.open(sys.argv[1]);"
        "s.label(s.next(), 'a'); s.undo(); s.status();"
        "print({'sklearn', 'numpy', 'pandas', 'alembic'} & sys.modules.keys())"
    )
    command = [sys.executable, "-c", script, tmp_path / "s.qbc"]
    assert subprocess.check_output(command, text=True).strip() == "set()"
