import json
import subprocess
import sys

from qbc_labeling.display import visible
from qbc_tui.cli import main
from tests.session.helpers import answer, new_session


def test_status_gives_the_saved_figure_and_its_age(where, capsys):
    with new_session(where, rows=200) as session:
        answer(session, 5)
        assert main(["status", where, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["accuracy"] is None
        answer(session, 35)
        session.retrain()
        answer(session, 3)
        status = session.status()
    main(["status", where, "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert (printed["items"], printed["labelled"], printed["classes"]) == (200, 43, status.classes)
    assert printed["accuracy"] == status.accuracy._asdict()
    main(["status", where])
    assert "Since that figure, 3 labels came in" in capsys.readouterr().out


def test_class_names_cannot_steer_the_terminal(tmp_path, capsys):
    new_session(tmp_path / "s.qbc", classes=["\x1b[2Jred", "[b]\u202eb"]).close()
    main(["status", str(tmp_path / "s.qbc")])
    out = capsys.readouterr().out
    assert "␛[2Jred" in out
    assert "[b]<U+202E>b" in out


def test_only_line_feeds_survive_of_the_control_characters():
    assert visible("a\0\x9b\r\nb\tc\rd 中文") == "a␀<U+009B>\nb   c␍d 中文"
    assert visible("a\nb", one_line=True) == "a␊b"


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from qbc_tui.cli import main; main(['--help']);"
        "print({'numpy', 'pandas', 'sqlalchemy', 'textual'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")
