"""qbc ask, against a fake server."""

import gc
import io
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.language_model.polling import Poll
from qbc_tui.cli import main
from tests.votes.fake_chat_server import (
    completion,
    failure,
    mail_session,
    row_of,
    serving,
    truth,
    truthful,
    votes_in,
)

ALL_TRUE = {row: truth(row) for row in range(24)}
KEY = "sk-made-up-for-a-test"
AT_ONCE = {"retry-after-ms": 1}


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def server(monkeypatch):
    with serving() as started:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{started.host}/v1")
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        monkeypatch.setattr(sys, "stdin", io.StringIO())
        yield started


@pytest.fixture
def path(tmp_path):
    return mail_session(tmp_path / "mail.qbc")


@pytest.fixture
def ask(path, server, capsys):
    def run(*options, code=0):
        returned = main(["ask", path, "--model", "small", *map(str, options)])
        said = "".join(capsys.readouterr())
        assert returned == code, said
        return said

    return run


def test_replies_become_votes_and_never_labels(ask, path, server):
    said = ask()
    assert votes_in(path) == ALL_TRUE
    assert f"send 24 rows to small at {server.host}, with no key" in said
    assert "Columns sent: text." in said
    assert "24 votes, 0 abstentions" in said
    assert "1,200 in, 48 out" in said
    assert "private" not in str(server.requests)
    with Session.open(path) as session:
        assert session.status().labelled == 0


def test_replies_may_hold_several_tags_or_none(tmp_path, server):
    path, rows = tmp_path / "tags.qbc", pd.DataFrame({"text": [f"a note on {n}" for n in range(4)]})
    Session.create(path, rows, classes=["food", "sport"], multi_label=True).close()
    replies = ["food; sport", "sport", "no tags", "I cannot say"]
    server.answer = lambda request: completion(replies[row_of(request)])
    assert main(["ask", str(path), "--model", "small"]) == 0
    assert "no tags" in server.requests[0]["messages"][0]["content"]
    with Session.open(path) as session:
        said = [session.voting.on(row).get("small") for row in range(4)]
    assert said == [["food", "sport"], ["sport"], [], None]


def test_a_second_run_goes_on_where_the_first_ended(ask, server):
    assert "19 rows left" in ask("--limit", 5)
    assert len(server.requests) == 5
    ask()
    assert "every row" in ask()
    assert sorted(map(row_of, server.requests)) == list(range(24))
    assert "2 votes" in ask("--name", "second try", "--limit", 2)


def test_an_unusable_reply_abstains_and_is_not_asked_again(ask, path, server):
    server.answer = lambda _: completion("It could be spam.")
    said = ask()
    assert "24 abstentions" in said
    assert "An unusable reply: 'It could be spam.'" in said
    assert said.count("Warning: no reply has named a class") == 1
    ask()
    assert len(server.requests) == 24
    assert votes_in(path) == dict.fromkeys(range(24))


@pytest.mark.parametrize(
    ("reply", "vote"),
    [
        (completion(None), None),
        (completion("spam", "length"), None),
        (completion([{"type": "thinking"}, {"type": "text", "text": "spam"}]), "spam"),
    ],
)
def test_other_shapes_of_reply(ask, path, server, reply, vote):
    server.answer = lambda _: reply
    ask("--limit", 1)
    assert list(votes_in(path).values()) == [vote]


@pytest.mark.parametrize(("typed", "code", "sent"), [("y\n", 0, 24), ("\n", 1, 0), ("", 130, 0)])
def test_a_person_confirms_first(ask, server, monkeypatch, typed, code, sent):
    monkeypatch.setattr(sys, "stdin", Terminal(typed))
    said = ask(code=code)
    assert said.index(server.host) < said.index("Send?")
    assert (len(server.requests), server.listings) == (sent, bool(sent))
    assert "Send?" not in ask("--yes", "--name", "other")


def test_a_dry_run_shows_the_prompt_that_is_sent_later(ask, server):
    said = ask("--dry-run")
    assert (server.requests, server.listings) == ([], 0)
    ask("--limit", 1)
    assert "- spam: unwanted advertising" in said
    assert all(message["content"] in said for message in server.requests[0]["messages"])


def test_requests_run_side_by_side(ask, path, server):
    together = threading.Barrier(3, timeout=60)

    def answer(request):
        if request is not server.requests[0]:
            together.wait()
        return truthful(request)

    server.answer = answer
    ask("--jobs", 3, "--limit", 7)
    assert (len(server.requests), len(votes_in(path))) == (7, 7)


def test_rate_limits_and_passing_errors_are_waited_out(ask, path, server):
    troubles = [failure(429, **{"Retry-After": 0}), *[failure(503, **AT_ONCE)] * 4]
    server.answer = lambda request: troubles.pop(0) if troubles else truthful(request)
    ask()
    assert votes_in(path) == ALL_TRUE


def test_a_lasting_rate_limit_keeps_what_came_before(ask, path, server):
    limited = failure(429, "Out of quota.", **AT_ONCE)
    server.answer = lambda request: limited if server.requests[6:] else truthful(request)
    said = ask("--jobs", 1, code=1)
    assert "still limits requests (429: Out of quota)" in said
    assert "18 rows left" in said
    assert len(votes_in(path)) == 6


@pytest.mark.parametrize(
    ("reply", "words", "requests"),
    [
        (failure(401), "wants a key; set OPENAI_API_KEY", 1),
        (failure(403, "Not in your plan"), "403: Not in your plan", 1),
        (failure(404), "has no model 'tiny' (404: no); it offers small, large.", 1),
        (failure(307, Location="/elsewhere"), "points to another address", 1),
        (failure(400, "Unknown model"), "400: Unknown model", 5),
        ((200, b"<html>", {}), "no chat completion", 5),
        ((200, {"choices": []}, {}), "no chat completion", 5),
    ],
)
def test_an_error_is_one_sentence_and_uses_up_no_row(ask, path, server, reply, words, requests):
    server.answer = lambda _: reply
    assert words in ask("--model", "tiny", code=1).splitlines()[-1]
    assert len(server.requests) == requests
    ask("--model", "tiny", "--limit", 1, code=1)
    assert votes_in(path, "tiny") == {}


def test_a_row_that_the_server_refuses_does_not_hold_up_the_rest(ask, path, server):
    def answer(request):
        refused = row_of(request) == row_of(server.requests[0])
        return failure(400, "Too long") if refused else truthful(request)

    server.answer = answer
    assert "Too long" in ask()
    assert votes_in(path) == ALL_TRUE | {row_of(server.requests[0]): None}


def test_options_that_a_reasoning_model_refuses_are_changed(ask, path, server):
    def answer(request):
        if "max_tokens" in request:
            return failure(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        return (
            failure(400, "Unsupported 'temperature'")
            if "temperature" in request
            else truthful(request)
        )

    server.answer = answer
    ask("--max-tokens", 900)
    assert votes_in(path) == ALL_TRUE
    assert [request.get("max_completion_tokens") for request in server.requests] == [None] + [
        900
    ] * 25


def test_an_unreachable_server(ask):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert f"qbc: Cannot reach {host}" in ask("--base-url", f"{host}/v1", code=1)


@pytest.mark.parametrize("url", ["", "127.0.0.1:1/v1", "http://127.0.0.1:port", "http://[::1"])
def test_a_url_that_cannot_be_read_is_not_replaced_by_the_default(ask, url):
    assert "URL cannot be read" in ask("--base-url", url, "--dry-run", code=1)


def test_openai_gets_no_row_without_a_key(ask, server, monkeypatch):
    monkeypatch.setattr("qbc_labeling.language_model.address.OPENAI_URL", f"{server.host}/v1")
    assert "needs a key" in ask(code=1)
    assert server.requests == []


@pytest.mark.parametrize("status", [200, 400, 401, 404])
def test_no_secret_is_printed_or_stored(ask, path, server, monkeypatch, status):
    secrets = [KEY, "pass!word", "key-in-the-path", "key-in-the-query"]
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    url = server.host.replace("//", "//me:pass%21word@") + "/key-in-the-path/v1?k=key-in-the-query"
    echo = " ".join(secrets)
    server.answer = lambda _: completion(echo) if status == 200 else failure(status, echo)
    said = ask("--base-url", url, "--limit", 2, code=int(status != 200))
    stored = b"".join(file.read_bytes() for file in Path(path).parent.iterdir())
    assert server.requests[0]["path"] == "/key-in-the-path/v1/chat/completions?k=key-in-the-query"
    assert f"at {server.host}," in said
    assert [s for s in [*secrets, "pass%21"] if s in said or s.encode() in stored] == []


def test_the_key_comes_from_the_environment(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    assert "with the key in OPENAI_API_KEY" in ask("--limit", 1)
    assert server.requests[0]["authorization"] == f"Bearer {KEY}"
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\nmore")
    assert KEY not in ask(code=1)


def test_without_the_extra(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    for module in ("server", "polling"):
        monkeypatch.delitem(sys.modules, f"qbc_labeling.language_model.{module}", raising=False)
    assert "`ask` extra" in ask(code=1)


def test_what_cannot_work_is_refused_before_anything_is_sent(ask, path, server):
    with Session.open(path) as session:
        session.voting.save("small", "topic", {0: "spam"}, label="spam")
        assert "A topic votes as 'small'" in ask(code=1)
        session.remove_class("not spam")
        assert "two classes" in ask("--name", "other", code=1)
    assert server.listings == 0


def test_a_class_may_be_renamed_meanwhile(ask, path, server):
    def answer(request):
        if len(server.requests) == 3:
            with Session.open(path) as session:
                session.rename_class("spam", "junk")
        return completion("spam")

    server.answer = answer
    ask("--jobs", 1)
    assert votes_in(path) == dict.fromkeys(range(24), "junk")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_keeps_the_replies(path, server, stop):
    waiting, ended = threading.Event(), threading.Event()

    def answer(request):
        if server.requests[5:]:
            waiting.set()
            ended.wait()
        return truthful(request)

    server.answer = answer
    # A process that was started in the background inherits an ignored SIGINT.
    start = (
        "import signal as s, qbc_tui.cli as c; s.signal(2, s.default_int_handler); exit(c.main())"
    )
    command = [sys.executable, "-c", start, "ask", path, "--model", "small", "--jobs", "1", "--yes"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert waiting.wait(120)
            process.send_signal(stop)
            said = process.communicate(timeout=120)[1]
        finally:
            ended.set()
    if stop == signal.SIGKILL:
        assert row_of(server.requests[0]) in votes_in(path)
    else:
        assert (process.returncode, len(votes_in(path))) == (128 + stop, 5)
        assert said.endswith("19 rows left.\n")


def test_a_signal_in_the_middle_of_a_task_prints_no_traceback(path, server, caplog, monkeypatch):
    record = Poll._record

    def stopped_at_the_third(poll, *reply):
        record(poll, *reply)
        if poll.tally.asked == 3:
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(Poll, "_record", stopped_at_the_third)
    code = main(["ask", str(path), "--model", "small", "--jobs", "1", "--yes"])
    gc.collect()  # which is when asyncio tells of an exception that nobody took
    assert (code, len(votes_in(path))) == (128 + signal.SIGTERM, 3)
    assert "never retrieved" not in caplog.text
