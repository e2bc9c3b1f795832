"""RIS files, and records that are nearly the same."""

import pandas as pd
import pytest
import rispy

from qbc_labeling import Session
from qbc_plugin.errors import QbcError
from qbc_tui.presenter import Presenter

RIS = """Provider: a database

TY  - JOUR
T1  - Otters of the Tay
AU  - Müller, A.
AU  - Li, B.
N2  - They eat eels,
  and TYpically fish.
SN  - 1234-5678
SN  - 8765-4321
ZZ\xa0\xa0– a tag of someone's own
DO  - 10.1000/Tay.1
N1  - ASReview_relevant
ER  -

TY  - BOOK
TI  - Badgers
KW  - setts
woods
N1  - cited by 3
TY  - JOUR
TI  - The otters of the River Tay
DO  - https://doi.org/10.1000/tay.1
ER  -
"""


def opened(tmp_path, text, name="refs.ris", **options):
    (tmp_path / name).write_bytes(text.encode())
    return Session.create(tmp_path / f"{name}.qbc", tmp_path / name, **options)


@pytest.mark.parametrize(("name", "end"), [("refs.ris", "\n"), ("refs.txt", "\r\n")])
def test_records_keep_every_tag_and_their_decisions(tmp_path, name, end):
    with opened(tmp_path, RIS.replace("\n", end), name, find="relevant") as session:
        learned = [c.name for c in session.settings.columns if c.role == "feature"]
        assert learned == ["title", "abstract", "keywords"]
        assert session.browse.item(0).values == {
            "title": "Otters of the Tay",
            "abstract": "They eat eels, and TYpically fish.",
            "keywords": "",
            "authors": "Müller, A.; Li, B.",
            "doi": "10.1000/Tay.1",
        }
        session.label(1, "not relevant")
        session.note(1, "first\nER  - \nTY  - JOUR")
        session.export(tmp_path / "out.ris", notes=True)
        before = session.to_frame(notes=True).drop(columns="qbc_source")
    otters, badgers, copy = rispy.load(tmp_path / "out.ris", encoding="utf-8")
    assert (otters["authors"], badgers["keywords"]) == (
        ["Müller, A.", "Li, B."],
        ["setts", "woods"],
    )
    assert badgers["notes"][:2] == ["cited by 3", "qbc_label: not relevant"]
    assert copy["notes"][:2] == ["qbc_label: relevant", "qbc_source: duplicate"]
    with Session.create(tmp_path / "again.qbc", tmp_path / "out.ris") as again:
        after = again.to_frame(notes=True)[before.columns]
    assert [*before.loc[0, ["SN", "ZZ"]]] == ["1234-5678\n8765-4321", "a tag of someone's own"]
    assert after["qbc_note"][1].split() == before["qbc_note"][1].split()
    assert after.drop(columns="qbc_note").equals(before.drop(columns="qbc_note"))


def test_a_table_becomes_ris(tmp_path):
    frame = pd.DataFrame({"Title": ["On\notters", "On eels"], "Source": ["Scopus", "Embase"]})
    with Session.create(tmp_path / "s.qbc", frame, classes="a,b") as session:
        session.export(tmp_path / "out.ris")
    first = rispy.load(tmp_path / "out.ris")[0]
    assert (first["title"], first["notes"]) == ("On otters", ["Source: Scopus"])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\n1,2\n", "check that it is RIS"),
        (f"{RIS}TI  - Lost\n", "Line 25"),
        (RIS.replace("T1  - ", "T1: "), "Line 4 .* has no tag"),
    ],
)
def test_no_record_is_passed_over(tmp_path, text, words):
    with pytest.raises(QbcError, match=words):
        opened(tmp_path, text)


TEXTS = ["Otters: a survey.", "OTTERS —  a Survey", "C++ tools", "C tools", "?", "!", "कि", "का"]


@pytest.mark.parametrize(("options", "copies"), [({"find": "a"}, {0: 2, 1: 0}), ({}, {})])
def test_a_search_asks_near_copies_once(tmp_path, options, copies):
    frame = pd.DataFrame({"text": TEXTS})
    with Session.create(tmp_path / "s.qbc", frame, text_column="text", **options) as session:
        assert session.view.copies() == copies


def test_added_records_join_their_copies_and_can_be_taken_back(tmp_path):
    more = "TY  - JOUR\nTI  - BADGERS!\nKW  - Setts\nKW  - Woods\nAB  - \nER  -\n" * 2
    more += "TY  - JOUR\nTI  - Lutra\nAB  - New.\nDO  - doi:10.1000/TAY.1\nER  -\n"
    (tmp_path / "more.ris").write_text(more)
    with opened(tmp_path, RIS) as session:
        session.add(tmp_path / "more.ris")
        assert session.view.originals(range(6)) == dict(enumerate([0, 1, 0, 1, 1, 0]))
        session.undo_add()
        assert session.view.copies() == {0: 2, 2: 0}


@pytest.mark.parametrize("start", ["T1 - ", " T1  - ", "\nT1  - "])
def test_a_tag_is_read_despite_its_spaces(tmp_path, start):
    text = RIS.replace("T1  - ", start).replace("and TYpically", "UK - wide")
    with opened(tmp_path, text) as session:
        values = session.browse.item(0).values
    assert values["title"] == "Otters of the Tay"
    assert values["abstract"] == "They eat eels, UK - wide fish."


def records(*cells):
    return "".join("TY  - JOUR\nTI  - {}\nAB  - {}\nDO  - {}\nER  -\n".format(*c) for c in cells)


@pytest.mark.parametrize("added", [False, True])
def test_other_dois_keep_bare_titles_apart_but_not_whole_abstracts(tmp_path, added):
    first = records(("Letter", "", "10.1000/a"), ("Eels", "Long. " * 60, "10.1000/b"))
    second = records(("Letter", "", "10.1000/c"), ("Eels", "Long. " * 60, "10.1000/d"))
    (tmp_path / "more.ris").write_text(second)
    with opened(tmp_path, first if added else first + second) as session:
        if added:
            session.add(tmp_path / "more.ris")
        assert session.view.originals(range(4)) == dict(enumerate([0, 1, 2, 1]))


def test_what_shares_a_doi_is_never_decided_unseen(tmp_path):
    text = records(
        ("Otters", "", "10.1000/a"),
        ("OTTERS.", "They eat eels.", "10.1000/a"),
        ("Otters", "They eat eels. Copyright.", "10.1000/a"),
        ("P1 Badgers", "They dig.", "10.1000/supplement"),
        ("P2 Horses", "They run.", "10.1000/supplement"),
    )
    with opened(tmp_path, text) as session:
        otters, badgers = (Presenter(session.settings)(session.browse.item(n)) for n in (0, 3))
    assert (otters.cells["title"], otters.cells["abstract"]) == ("Otters", "They eat eels.")
    assert badgers.cells["title"] == "P1 Badgers\nWith the same DOI: P2 Horses"
    assert badgers.cells["abstract"] == "They dig.\nWith the same DOI: They run."
