import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from rich.cells import cell_len

from qbc_labeling import Session
from qbc_reporting import build_report
from qbc_reporting.content.blocks import Lines
from qbc_reporting.svg_chart import lay_out
from qbc_reporting.text_chart import Series, line_chart
from qbc_tui.cli import main
from tests.reporting.helpers import clouds

HOSTILE = ["<script>alert(1)</script>", "[bold]$x^{$ \x1b[2J\u202e", '"><img src=x> 中文']


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def html(report):
    return report.to_html()


@pytest.mark.parametrize("width", [60, 80])
def test_the_text_fits_and_holds_the_summary(report, found, width):
    text = report.to_text(width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(said.replace(" ", "") in "".join(text.split()) for said in found["summary"])
    assert not re.search(r"\b(nan|None)\b|\x1b", text)


def test_the_page_needs_no_other_file(html, found):
    page = Page(html)
    assert page.tags.count("polyline") == 3
    assert not {"script", "link", "img"} & set(page.tags)
    assert "http" not in html.replace("http-equiv", "")
    assert not [name for name, _ in page.attributes if "href" in name or name == "src"]
    assert found["summary"][0] in page.text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_chromium_prints_the_page(html, tmp_path):
    (tmp_path / "r.html").write_text(html, encoding="utf-8")
    flags = ["--headless", "--no-first-run", "--enable-logging=stderr"]
    unwanted = ("gpu", "quic", "sync", "background-networking", "component-update")
    flags += [f"--disable-{part}" for part in unwanted]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path / 'profile'}", f"--print-to-pdf={tmp_path / 'r.pdf'}"]
    command = ["chromium", *flags, (tmp_path / "r.html").as_uri()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    assert "CONSOLE" not in done.stderr  # where it reports bad SVG and refused loads
    assert 2 <= (tmp_path / "r.pdf").read_bytes().count(b"/Type /Page\n") <= 4
    if shutil.which("pdftotext"):
        printed = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], text=True)
        assert "Tibshirani" in printed


def test_the_page_folds_the_seven_definitions(html):
    before, _, rest = html.partition("<summary>Show the seven definitions</summary></details><div>")
    assert "Domingos" not in before
    assert Page(rest.partition("</table>")[0]).tags.count("tr") == 1 + 7


def test_users_text_stays_text_in_a_comparison(worked, tmp_path):
    path = Path(shutil.copy(worked, tmp_path / "_<b>$a^{$[red].qbc"))
    with Session.open(path) as session:
        for old, new in zip(session.classes, HOSTILE, strict=True):
            session.rename_class(old, new)
    report = build_report(worked, path)
    page, text = Page(html := report.to_html()), report.to_text(100)
    assert not {"script", "img", "b"} & set(page.tags)
    for shown in (page.text, text):
        assert HOSTILE[0] in shown
        assert "[bold]$x^{$ ␛[2J<U+202E>" in shown
        assert not re.search("[\x1b\u202e]", shown)
        assert "can't be told apart" in " ".join(shown.split())
    assert f"● clouds.qbc   x {path.name}" in text
    assert ">_&lt;b&gt;$a^{$[red].qbc</span>" in html
    assert [c["name"] for c in report.to_dict()["sessions"][1]["classes"]] == HOSTILE


def test_an_items_text_is_escaped_and_many_classes_get_a_list(tmp_path):
    texts = [f"<i>word{n % 20}</i> and word{n % 20} number {n}" for n in range(80)]
    labels = [f"class {n % 20}" for n in range(79)] + ["class 0"]
    frame = pd.DataFrame({"text": ["unlabelled", *texts], "label": ["", *labels]})
    with Session.create(tmp_path / "s.qbc", frame, label_column="label") as session:
        report = build_report(session)
    page = Page(html := report.to_html())
    assert "i" not in page.tags
    assert texts[-1] in page.text
    assert f"<code>qbc label {tmp_path / 's.qbc'} --audit 50</code>" in html
    assert "Errors that the labels show among 20 classes" in page.text
    assert "… and 12 more" in report.to_text()


def test_the_guide_names_every_key_of_a_session(found):
    guide = (Path(__file__).parents[2] / "docs" / "reports.md").read_text(encoding="utf-8")
    assert found.keys() <= set(re.findall(r"`(\w+)`", guide.partition("## The JSON")[2]))


def test_it_opens_with_one_screen_that_needs_no_theory(report, html):
    opening, _, rest = report.to_text().partition("Why isn't it better?")
    assert len(opening.splitlines()) <= 24
    titles = ["What was done", "How good it is", "Counts", "What to check", "What to do next"]
    assert re.findall(r"^([A-Z][\w ]+): ", opening, re.MULTILINE) == titles
    assert re.findall("<h2>(.*?)</h2>", html)[:5] == titles
    jargon = re.compile("bias|variance|committee|member|held-out|audit item")
    assert not jargon.search(opening)
    picture = re.search("[█┌]", rest).start()
    assert picture < rest.index("The model is a committee") < rest.index("Kong and Dietterich")


def test_a_page_puts_a_lines_points_where_its_ticks_say():
    line = Series("a", [10, 20, 30], [0.5, None, 0.9], [0.4, None, 0.8], [0.6, None, 1])
    plot = lay_out(Lines("title", "labels", [line]))
    (stroke,) = plot.strokes
    ends = [(plot.x_ticks[x], plot.y_ticks[y]) for x, y in (("10", "50%"), ("30", "90%"))]
    assert stroke.points == ends
    assert stroke.band[2] == (100, 0)
    assert lay_out(Lines("title", "labels", [Series("none", [1], [None])])) is None


def test_a_chart_fits_its_box_and_tells_lines_apart_without_colour():
    series = [Series("up\x1b", [1, 5, 9], [0, None, 1]), Series("down", [1, 9], [1, float("nan")])]
    lines = line_chart(series, 40, 10, x_label="labels").splitlines()
    assert (len(lines), max(map(len, lines))) == (10, 40)
    assert lines[-1] == "● up␛   x down   → labels"
    assert lines[1].startswith("100%┤x")
    assert line_chart([Series("none", [1], [None])], 40, 10) == ""


def test_the_command_changes_no_session_even_read_only_or_in_use(worked, found, tmp_path, capsys):
    path = Path(shutil.copy(worked, tmp_path))
    with Session.open(path) as session, session.store.write():
        assert main(["report", str(path)]) == 0
    assert "Bias and variance" in capsys.readouterr().out
    before = path.read_bytes()
    path.chmod(0o444)
    assert main(["report", str(path), "--json"]) == 0
    (printed,) = json.loads(capsys.readouterr().out)["sessions"]
    assert printed["latest"] == found["latest"]
    assert path.read_bytes() == before
    assert [*tmp_path.iterdir()] == [path]


def test_the_command_writes_a_page_and_replaces_nothing_unasked(tmp_path, capsys):
    path, page = str(tmp_path / "s.qbc"), tmp_path / "r.html"
    Session.create(path, clouds(20)[0]).close()
    assert main(["report", path, "-o", str(page)]) == 0
    assert capsys.readouterr().out == ""
    assert "too early" in page.read_text(encoding="utf-8")
    for arguments, message in [
        (["-o", str(page)], "--force"),
        (["-o", path, "--force"], "in .html"),
        (["missing.qbc"], "no session at missing.qbc"),
    ]:
        assert main(["report", path, *arguments]) == 1
        assert message in capsys.readouterr().err
    assert main(["report", path, "-o", str(page), "--force", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["format"] == 1
