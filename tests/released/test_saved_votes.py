import numpy as np
from sklearn.datasets import load_wine

from qbc_labeling import Session
from qbc_reporting import build_report


def test_rounds_that_the_release_saved_on_an_old_numpy_can_be_read(tmp_path, monkeypatch):
    """Before 2.2, ``savez`` took the release's ``allow_pickle=False`` for one more array."""
    savez = np.savez
    monkeypatch.setattr(np, "savez", lambda file, **arrays: savez(file, np.False_, **arrays))
    wine = load_wine(as_frame=True).frame
    with Session.create(tmp_path / "wine.qbc", wine, label_column="target") as session:
        session.retrain()
        (found,) = build_report(session).to_dict()["sessions"]
    assert not found["overview"]["retrained"]
    assert found["latest"]["held_out"] == len(wine)
