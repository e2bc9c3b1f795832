"""The manual's examples run, its links lead somewhere, and its references are complete."""

import importlib
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from typer.main import get_command

from qbc_storage import schema
from qbc_tui.cli.app import app
from scripts import command_reference
from tests.session.helpers import answer, new_session

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PACKAGES = ["plugin", "pruning", "storage", "labeling", "reporting", "tui"]


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def pages_with(language):
    found = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pages_with("python")
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pages_with("sh")
def test_the_commands_shown_have_those_options(page):
    commands = get_command(app).commands
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    for words in (shlex.split(line, comments=True) for line in lines if line.startswith("qbc ")):
        known = {name for p in commands[words[1]].params for name in p.opts + p.secondary_opts}
        assert {word.partition("=")[0] for word in words if word.startswith("-")} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(path), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_command_reference_is_current():
    assert text_of(command_reference.PAGE) == command_reference.reference()


def test_the_reference_explains_just_the_options_that_each_command_has():
    sections = [part.partition("\n") for part in command_reference.reference().split("\n#")]
    for name, command in get_command(app).commands.items():
        text = "".join(body for heading, _, body in sections if name in re.findall(r"\w+", heading))
        explained = " ".join(re.findall(r"^- `(-.*?)`: \S", text, re.MULTILINE))
        flags = [f for p in command.params for f in p.opts + p.secondary_opts if f.startswith("-")]
        assert sorted(re.findall(r"--?[a-z][\w-]*", explained)) == sorted(flags), name


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_loads_and_is_listed(package):
    module = importlib.import_module(f"qbc_{package}")
    listed = set(re.findall(r"\w+", text_of(ROOT / "docs" / "api.md")))
    assert all(callable(getattr(module, name)) for name in module.__all__)
    assert set(module.__all__) <= listed


def test_the_format_page_names_every_column_and_its_query_runs(tmp_path):
    page = ROOT / "docs" / "format.md"
    named = set(re.findall(r"`(\w+)`", text_of(page)))
    for table in schema.metadata.tables.values():
        assert {table.name, *table.columns.keys()} <= named
    with new_session(tmp_path / "s.qbc") as session:
        rows = sorted(item.row for item in answer(session, 3))
    with closing(sqlite3.connect(tmp_path / "s.qbc")) as connection:
        assert [row[0] for row in connection.execute(*blocks(page, "sql"))] == rows
