import pytest

from qbc_labeling import Session
from qbc_reporting import build_report
from tests.reporting.helpers import CLASSES, clouds, work


@pytest.fixture(scope="session")
def worked(tmp_path_factory):
    """A session of 150 labels on three overlapping classes. Copy it to change it."""
    path = tmp_path_factory.mktemp("report") / "clouds.qbc"
    frame, truth = clouds(900)
    with Session.create(path, frame, classes=CLASSES, seed=1) as session:
        for count in (12, 28, 35, 35, 40):
            work(session, truth, count)
            session.retrain()
    return path


@pytest.fixture(scope="session")
def report(worked):
    return build_report(worked)


@pytest.fixture(scope="session")
def found(report):
    return report.to_dict()["sessions"][0]
