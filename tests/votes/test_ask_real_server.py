"""qbc ask, against the server that `.ci/language-model start FOLDER` starts."""

import os
import re

import pytest

from qbc_tui.cli import main
from tests.votes.fake_chat_server import mail_session, votes_in

URL = os.environ.get("QBC_TEST_LANGUAGE_MODEL")
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.mark.skipif(not URL, reason=f"set QBC_TEST_LANGUAGE_MODEL to a server's URL with {MODEL}")
def test_a_real_model_votes(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    path = mail_session(tmp_path / "mail.qbc", labelled=range(12))
    command = ["ask", path, "--model", MODEL, "--base-url", URL, "--max-tokens", "8", "--yes"]
    assert main([*command, "--limit", "4", "--jobs", "2"]) == 0
    assert main([*command, "--limit", "2"]) == 0
    votes = votes_in(path, MODEL)
    assert len(votes) == 6
    # So small a model is often wrong, but it does follow the examples' form.
    assert sum(vote is not None for vote in votes.values()) >= 4
    assert re.search(r"Tokens used: [1-9][\d,]* in, [1-9]\d* out", capsys.readouterr().err)
