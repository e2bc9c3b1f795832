import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier

from qbc_labeling.own_learner import learner_session
from qbc_plugin import ActiveLearner
from qbc_tui.running import summarise


async def test_the_export_and_the_summary_keep_to_the_users_learner(open_app, tmp_path, capsys):
    # The committee would tell these rows apart. This learner calls them all b.
    pool = np.arange(40.0).reshape(-1, 1)
    learner = ActiveLearner(DummyClassifier(strategy="constant", constant="b"))
    options = {"classes": ["a", "b"], "annotator": None, "seed": 0, "bootstrap": False}
    with learner_session(learner, pool, session=tmp_path / "pool.qbc", **options) as session:
        for row in range(0, 40, 2):
            session.label(row, "ab"[row >= 20])
        async with open_app(session, size=(200, 24)) as person:
            await person.type("e", "<enter>", "<enter>")
            await person.type("emodel", "<enter>", "<enter>")
            assert "✗ This session's model is your own DummyClassifier" in person.text
        summarise(person.app)
    rows = pd.read_csv(tmp_path / "pool-labelled.csv")
    assert rows["qbc_label"][1::2].tolist() == ["b"] * 20
    assert not list(tmp_path.glob("*.skops"))
    said = capsys.readouterr().err
    assert "--votes" not in said
    assert ("--predictions" in said, "e on the screen" in said) == (False, True)
