"""The commands, as a shell runs them."""

import sys
from pathlib import Path

import pytest

from qbc_labeling import Session
from qbc_tui.cli import main

pytest.importorskip("termios")
from benchmarks.screen_terminal import QBC, Terminal

LISTS_IMPORTS = (
    "import sys; from qbc_tui.cli import main; main(sys.argv[1:]); "
    "print('loaded:', {'numpy', 'pandas', 'sklearn', 'textual'} & sys.modules.keys(), 'only')"
)


def showing(part):
    return lambda text: part in text


def test_a_file_is_labelled_killed_and_resumed(things, labels):
    team = ["--annotator", "ann", "--overlap", "0.25", "--audit", "3"]
    command = [*QBC, "label", "things.csv", "--classes", "fruit,tool", *team]
    with Terminal(command, cwd=things.parent) as terminal:
        terminal.wait_for(showing("0 of 120"))
        terminal.send("121u212")
        terminal.wait_for(showing("5 of 120"))
    things.write_text(things.read_text() + "one more\n")
    resume = [sys.executable, "-c", LISTS_IMPORTS, "label", "things.csv", "--classes", "fruit,nut"]
    with Terminal([*resume, *team[:2]], cwd=things.parent) as terminal:
        terminal.wait_for(showing("q quit"))
        assert "5 of 120" in terminal.text
        assert "things.csv has changed" in terminal.text
        terminal.send("1q")
        terminal.wait_for_exit()
    said = terminal.output.decode()
    assert "nut is not a class in this session" in said
    assert "You gave 1 label. The session is in things.qbc." in said
    assert "qbc label things.qbc --annotator ann" in said
    assert "loaded: {'textual'} only" in said
    with Session.open(things.with_suffix(".qbc"), "ann") as session:
        assert "".join(name[0] for name in labels(session).values()) == "fttftf"
        assert session.settings.overlap == 0.25
        assert session.status().audited >= 3


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("label things.csv --classes a,b", "needs a terminal"),
        ("demo", "needs a terminal"),
        ("label absent.csv", "absent.csv"),
        ("label absent.qbc", "no session at"),
        ("label empty.csv", "empty.csv"),
        ("label things.csv --ignore txet", "did you mean 'text'"),
        ("label things.csv --session empty.csv", "not a qbc session"),
        ("label things.csv --overlap 10", "from 0 to 1"),
        ("label a.qbc --session b.qbc", "leave out --session"),
    ],
)
def test_a_mistake_gets_one_sentence_and_leaves_nothing(
    things, monkeypatch, capsys, arguments, says
):
    monkeypatch.chdir(things.parent)
    monkeypatch.setattr(sys, "__stdin__", None)
    Path("empty.csv").touch()
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert says in line
    assert not list(Path().glob("*.qbc*"))
