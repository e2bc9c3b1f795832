import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session, load_model, simulate
from qbc_labeling.goals import goal_of
from qbc_labeling.intake.rule_files import read_rules
from qbc_labeling.loop.schedule import round_is_due
from qbc_plugin.errors import QbcError

ROWS = pd.DataFrame(
    {
        "text": [
            "Win a FREE prize now, my friend",
            "the window is open in the hall",
            "free  time for C++ and more of it",
            "Café au lait costs $5 in this town",
            "a" * 5000 + "! and some more words",
            "the window is open in the hall",
        ],
        "amount": ["1,5", "200", "", "1000,25", "7", "200"],
        "land": ["DE", "FR", "DE", "", "FR", "FR"],
        "day": ["01.02.2024", "15.03.2024", "", "30.12.2023", "16.03.2024", "15.03.2024"],
    }
)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    where = tmp_path_factory.mktemp("rules") / "s.qbc"
    with Session.create(where, ROWS, classes="yes,no", kinds={"land": "category"}) as made:
        yield made


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        ("win", [0, 1, 5]),
        ('"win"', [0]),
        ("prize free", [0]),
        ('"free time"', [2]),
        ('"CAFÉ"', [3]),
        ('"caf"', []),
        ("C++", [2]),
        ('prize, "au lait" OR more time', [0, 2, 3]),
        ("wind*", [1, 5]),
        ("$5", [3]),
        ("prize|hall", [0, 1, 5]),
        ("^free", [2]),
        ("/w.n a/", [0]),
        ("(a+)+$", []),  # it would never end in a backtracking engine
        ("amount > 100", [1, 3, 5]),
        ("Amount<=1.5", [0]),
        ("amount = 1000,25", [3]),
        ("land = DE", [0, 2]),
        ("land != FR", [0, 2, 3]),
        ("land ~ fr", [1, 4, 5]),
        ("day >= 2024-03-15", [1, 4, 5]),
        ("day < 01.02.2024", [3]),
    ],
)
def test_what_a_rule_hits(session, pattern, rows):
    hits = session.add_rule("yes", pattern)
    voted = [row for row in range(len(ROWS)) if session.voting.on(row)]
    session.undo()
    assert (hits, voted) == (len(rows), rows)


@pytest.mark.parametrize(
    ("label", "pattern", "cause"),
    [
        ("yes", "", "from 1 to"),
        ("yes", "x" * 1001, "from 1 to"),
        ("yes", '""', "nothing to look for"),
        ("yes", "(free", "cannot be read"),
        ("yes", r"(a)\1", "back-references"),
        ("yes", r"\bcafé\b", "quotes"),
        ("yes", "amout > 3", "no column 'amout'"),
        ("yes", "land > 3", "numbers or dates"),
        ("yes", "amount > much", "not a number"),
        ("maybe", "free", "no class 'maybe'"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(session, label, pattern, cause):
    with pytest.raises(QbcError, match=cause):
        session.add_rule(label, pattern)
    assert session.voting.tallies() == []


def test_a_rule_follows_its_class_and_undo_and_calls_for_a_round(where):
    with Session.create(where, ROWS, classes="yes,no,other") as session:
        session.add_rule("other", "free")
        with session.view.read() as tx:
            assert round_is_due(tx, goal_of(session.settings))
        with pytest.raises(QbcError, match="already"):
            session.add_rule("other", "free")
        session.merge_class("other", "yes")
        assert session.voting.on(0) == {"other: free": "yes"}
        assert session.add_rule("other", "hall") == 2
        session.undo()
        session.remove_voter("other: free")
        assert session.voting.on(0) == {}
        session.undo()
        assert [tally.hits for tally in session.voting.tallies()] == [2]


def messages(rows=240):
    rng = np.random.default_rng(0)
    words = {"spam": ["prize", "cash", "claim", "offer"], "ham": ["lunch", "home", "mum", "later"]}
    truth = rng.choice(["spam", "ham"], rows)
    texts = [" ".join([*rng.choice(words[c], 3), f"see you at {n}"]) for n, c in enumerate(truth)]
    return pd.DataFrame({"text": texts}), truth


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# mine\nspam: prize\n\nham:lunch\n", "utf-8"),
        ("class\trule\r\nspam\tprize\r\nham\tlunch\r\n", "utf-16"),
        ("r1\tspam\tprize\nr2\tham\tlunch", "utf-8-sig"),
    ],
)
def test_two_rules_teach_the_rows_that_neither_hits(tmp_path, text, encoding):
    (rules := tmp_path / "rules.txt").write_bytes(text.encode(encoding))
    frame, truth = messages()
    with Session.create(tmp_path / "s.qbc", frame, rules_file=rules) as session:
        assert session.classes == ["spam", "ham"]
        assert session.voting.add_rules(rules) == (0, [])
        missed = ~frame["text"].str.contains("prize|lunch")
        assert np.mean((session.to_frame(True)["qbc_label"] == truth)[missed]) > 0.9


def test_rules_go_into_a_saved_model_and_a_simulation(tmp_path):
    (rules := tmp_path / "rules.txt").write_text("spam: prize\nham: lunch")
    frame, truth = messages()
    with Session.create(tmp_path / "s.qbc", frame, rules_file=rules) as session:
        session.export_model(tmp_path / "m.skops")
    assert [*load_model(tmp_path / "m.skops").predict(["a PRIZE", "lunch"])] == ["spam", "ham"]
    options = {"budget": 1, "seeds": 1, "random_order": False}
    ruled = simulate(frame.assign(label=truth), "label", rules_file=rules, **options)
    assert ruled.curve_score() > 0.9


@pytest.mark.parametrize("name", ["rules.csv", "rules.xlsx"])
def test_a_table_of_rules_is_read_by_its_headings(tmp_path, name):
    table = pd.DataFrame({"Rule": ['"at the"', "a{1,2}|b"], "why": "x", "Class": ["yes", "no"]})
    path = tmp_path / name
    table.to_csv(path, sep=";", index=False) if name.endswith("csv") else table.to_excel(path)
    assert [rule[:2] for rule in read_rules(path)] == [("yes", '"at the"'), ("no", "a{1,2}|b")]


def test_a_rule_that_hits_nothing_is_named(tmp_path):
    (rules := tmp_path / "rules.txt").write_text('yes\t"""free time"""\nno\tzebra')
    with pytest.warns(UserWarning, match=r"hit no row: 'no: zebra'\.$"):
        Session.create(tmp_path / "s.qbc", ROWS, rules_file=rules).close()


def test_a_file_with_a_bad_line_adds_nothing(session, tmp_path):
    (rules := tmp_path / "rules.txt").write_text("yes: free\nno: (oops")
    with pytest.raises(QbcError, match=r"Line 2 of rules\.txt: The pattern"):
        session.configure(rules_file=rules)
    assert session.voting.tallies() == []
