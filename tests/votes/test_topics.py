import json
from random import Random

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.browsing import grouping, topics
from qbc_labeling.browsing.topic_votes import name_topic, namings
from qbc_labeling.browsing.topics import TopicFinder
from qbc_labeling.learners.pool import StoredPool
from qbc_plugin.errors import QbcError
from qbc_tui.cli.app import main

WORDS = [
    ["apple", "pear", "plum", "cherry", "peach", "mango", "lemon", "grape"],
    ["hammer", "wrench", "drill", "chisel", "pliers", "saw", "clamp", "spanner"],
    ["violin", "flute", "oboe", "trumpet", "cello", "harp", "banjo", "tuba"],
]


def texts(rows=150, words=WORDS, space=" "):
    """Row n is about the subject n modulo their number."""
    random = Random(0)
    drawn = (random.sample(words[n % len(words)], 4) for n in range(rows))
    return pd.DataFrame({"text": [f"the {space.join(w)} {n}" for n, w in enumerate(drawn)]})


def subjects(found, count=3):
    return sorted(sorted({row % count for row in topic.rows}) for topic in found)


@pytest.fixture
def make(tmp_path):
    opened = []

    def create(frame, **options):
        opened.append(Session.create(tmp_path / f"s{len(opened)}.qbc", frame, **options))
        return opened[-1]

    yield create
    for session in opened:
        session.close()


@pytest.mark.parametrize("count", [2, 3])
def test_texts_fall_into_their_subjects_and_are_told_by_their_words(make, count):
    found = make(texts(words=WORDS[:count])).browse.topics()
    assert subjects(found, count) == [[n] for n in range(count)]
    for topic in found:
        assert set(topic.words) == set(WORDS[topic.rows[0] % count])
        assert len(topic.examples) == 5
        assert {item.row for item in topic.examples} <= set(topic.rows)


def test_a_script_without_spaces_has_telling_words(make):
    words = [["苹果", "香蕉", "葡萄", "西瓜", "草莓"], ["锤子", "扳手", "电钻", "螺丝", "钳工"]]
    for topic in make(texts(80, words, space="")).browse.topics(2):
        assert set(topic.words[:3]) <= set(words[topic.rows[0] % 2])


def test_a_table_is_told_by_the_columns_that_differ(make):
    random, old = np.random.default_rng(0), np.arange(120) % 2 == 1
    frame = pd.DataFrame(
        {
            "age": np.where(old, 70, 20) + random.integers(-1, 2, 120),
            "job": np.where(old, "retired", "student"),
            "joined": np.where(old, "1990-05-01", "2020-05-01"),
            "rent": np.where(old, np.nan, random.normal(500, 9, 120)),
            "noise": random.normal(size=120),
        }
    )
    found = make(frame).browse.topics(2)
    assert subjects(found, 2) == [[0], [1]]
    assert (found[1].words, found[1].columns) == (
        (),
        {"age": "high (70)", "job": "= retired", "joined": "early (1990-05-01)", "rent": "blank"},
    )


def test_stray_columns_do_not_outweigh_the_text(make):
    random = np.random.default_rng(0)
    frame = texts().assign(paid=random.choice(["yes", "no"], 150), size=random.random(150))
    assert subjects(make(frame).browse.topics(3)) == [[0], [1], [2]]


def test_sizes_count_copies(make):
    frame = texts()
    found = make(pd.concat([frame, frame.iloc[[2] * 30]], ignore_index=True)).browse.topics()
    assert [topic.size for topic in found] == [80, 50, 50]
    assert set(found[0].rows) == {*range(2, 150, 3), *range(150, 180)}


@pytest.mark.parametrize("rows", [1, 2, 3, 5, 12])
@pytest.mark.parametrize("groups", [None, 20])
def test_a_tiny_file_has_each_row_in_one_group(make, rows, groups):
    found = make(texts(rows), text_column="text").browse.topics(groups)
    assert sorted(row for topic in found for row in topic.rows) == list(range(rows))
    assert all(topic.examples for topic in found)


def test_rows_outside_the_sample_join_their_like_up_to_a_limit(make, monkeypatch):
    session = make(texts())
    monkeypatch.setattr(grouping, "FIT_ROWS", 60)
    assert [topic.size for topic in session.browse.topics(3)] == [50, 50, 50]
    monkeypatch.setattr(topics, "MOST_ROWS", 100)
    with pytest.warns(UserWarning, match="a random 100 of the 150 rows"):
        found = session.browse.topics(3)
    assert (subjects(found), sum(topic.size for topic in found)) == ([[0], [1], [2]], 100)


def test_embeddings_are_used_where_the_session_has_them(make, monkeypatch):
    session = make(texts())
    assert subjects(session.browse.topics(2), 2) == [[0, 1], [0, 1]]
    session.configure(embed_model="parity")
    parity = np.eye(2, dtype="f")
    monkeypatch.setattr(StoredPool, "vectors", lambda _, rows: {"parity": parity[rows % 2]})
    assert subjects(session.browse.topics(2), 2) == [[0], [1]]


def test_an_open_random_draw_is_no_example(make):
    session = make(texts(4), classes="a,b", text_column="text")
    assert len(session.browse.topics(1)[0].examples) == 4
    session.audit(1)
    drawn = session.next()
    assert {*session.browse.topics(1)[0].examples} == {*map(session.browse.item, range(4))} - {
        drawn
    }


def test_a_merged_group_splits_again(make):
    session = make(texts())
    finder = TopicFinder(session.store, session.annotator)
    first, second, _ = finder.find()
    merged = finder.merge(first, second)
    assert (merged.size, subjects([merged])) == (100, [[0, 1]])
    assert subjects(finder.split(merged)) == [[0], [1]]
    with pytest.raises(QbcError, match="cannot be split"):
        finder.split(finder.find(150)[-1])


def test_naming_a_part_takes_it_from_the_earlier_name_until_it_is_undone(make):
    session = make(texts())
    (whole,), parts = session.browse.topics(1), session.browse.topics()

    def named():
        return [tuple(naming) for naming in namings(session.store, parts).values()]

    name_topic(session.store, session.annotator, whole, "thing")
    steps = name_topic(session.store, session.annotator, parts[1], "tool")
    assert named() == [("thing", 1), ("tool", 1), ("thing", 1)]
    assert namings(session.store, [whole])[whole] == ("thing", 2 / 3)
    assert session.status().labelled == 0
    for _ in range(steps):
        session.undo()
    assert (named(), session.classes) == ([("thing", 1)] * 3, ["thing"])


def test_the_command_takes_a_file_or_a_session(make, tmp_path, capsys):
    file = tmp_path / "rows.csv"
    texts().assign(secret="x\x1b[2J").to_csv(file, index=False)
    assert main(["topics", str(file), "--json", "--groups", "2", "--ignore", "secret"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [topic["size"] for topic in printed] == [100, 50]
    assert list(printed[0]["examples"][0]["values"]) == ["text"]
    assert list(tmp_path.iterdir()) == [file]
    session = make(texts().map(lambda text: text + "\x1b[2J"))
    name_topic(session.store, session.annotator, session.browse.topics()[0], "fruit")
    assert main(["topics", str(session.view.location)]) == 0
    out = capsys.readouterr().out
    assert ("1. 50 rows (33%), named fruit: " in out, "\x1b" in out) == (True, False)
    assert main(["topics", str(session.view.location), "--ignore", "text"]) == 1
