import pytest

from qbc_labeling import Session
from qbc_tui.cli import main
from tests.images.helpers import COLOURS, install_tiny_model, make_photos


@pytest.fixture(autouse=True)
def model(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return install_tiny_model(monkeypatch, tmp_path / "tiny")


@pytest.fixture
def photos(tmp_path):
    return tmp_path / "photos"


@pytest.fixture
def truth(photos):
    return make_photos(photos)


@pytest.fixture
def session(photos, truth):
    with Session.create("photos.qbc", photos, classes=list(COLOURS)) as session:
        yield session


@pytest.fixture
def qbc(capsys):
    def run(*arguments):
        code = main([*map(str, arguments)])
        return code, "".join(capsys.readouterr())

    return run
