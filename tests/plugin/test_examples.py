import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPTS = sorted(path for path in EXAMPLES.glob("*.py") if not path.name.startswith("screen_"))


@pytest.fixture
def modal_restored():
    """An example may patch modAL, and other tests need it as it comes."""
    import modAL.batch  # noqa: F401

    modules = [module for name, module in sys.modules.items() if name.startswith("modAL")]
    saved = [dict(vars(module)) for module in modules]
    yield
    for module, names in zip(modules, saved, strict=True):
        vars(module).update(names)


@pytest.mark.usefixtures("modal_restored")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_example_runs(script, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script)])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
