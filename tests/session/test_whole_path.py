import json

import pandas as pd

from qbc_labeling import Session
from qbc_tui.cli import main
from tests.session.helpers import answer, blobs


def test_every_command_works_on_either_engine(where, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame, truth = blobs(100)
    frame["remark"] = "50% of :all \\ 'it' \0 中文"
    frame.to_json("pool.jsonl", orient="records", lines=True)
    more = pd.DataFrame({"x": [-0.5, 4.5], "y": [0.25, 4.25], "known": ["a", None]})
    more.to_csv("more.csv", index=False)

    assert main(["init", "pool.jsonl", "--classes", "a,b", "--session", where]) == 0
    with Session.open(where) as session:
        asked = [item.row for item in answer(session, 30)]
        session.retrain()
    assert main(["add", where, "more.csv", "--label-column", "known"]) == 0
    assert main(["export", where, "-o", "out.jsonl", "--predictions"]) == 0
    assert main(["export", where, "-o", "history.csv", "--history"]) == 0
    assert main(["predict", where, "more.csv", "-o", "predicted.csv"]) == 0
    capsys.readouterr()
    assert main(["report", where, "--json"]) == 0

    assert "variance" in json.dumps(json.loads(capsys.readouterr().out))
    out = pd.read_json("out.jsonl", lines=True)
    assert out["remark"][:100].tolist() == frame["remark"].tolist()
    assert out.index[out["qbc_source"] == "human"].tolist() == sorted(asked)
    assert out["qbc_source"][100:].tolist() == ["imported", "model"]
    assert (out["qbc_label"] == [*truth, "a", "b"]).mean() > 0.95
    assert len(pd.read_csv("history.csv")) == 31
    assert pd.read_csv("predicted.csv")["qbc_label"].tolist() == ["a", "b"]
