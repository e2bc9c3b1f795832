"""What the first screen asks for each aim, and the session that it makes."""

from contextlib import ExitStack

import pandas as pd
import pytest

from qbc_labeling import Session
from qbc_labeling.intake.import_options import ImportOptions
from qbc_labeling.intake.planning import plan_import
from qbc_plugin.errors import QbcError
from qbc_tui.aims import AIMS, CHECK, CLASSES, CLASSIFY, COLUMN, FIND, GUARANTEE, SHARE, SOUGHT
from qbc_tui.app import FirstRun
from qbc_tui.draft import Draft

DOWN, ENTER = "<down>", "<enter>"


@pytest.fixture
def table(things, truth):
    rows = pd.read_csv(things)[:40].assign(shelf=["top", "top", "low", "mid"] * 10, old=truth[:40])
    rows.to_csv(things, index=False)
    return things


@pytest.fixture
def first_run(tmp_path):
    with ExitStack() as stack:

        def make(file, **options):
            where, plan = tmp_path / "first.qbc", plan_import(file, ImportOptions(**options))
            return FirstRun(plan, where, lambda: stack.enter_context(Session.open(where)))

        yield make


@pytest.mark.parametrize(
    ("given", "keys", "flags"),
    [
        # Down to the check, which makes votes of a column, and back.
        ({}, [DOWN] * 3 + ["<right>"] + ["<up>"] * 3 + ["a,b", ENTER], {"classes": "a,b"}),
        ({}, [DOWN, "a,b", ENTER, "97", ENTER], {"classes": "a,b", "target": "97%"}),
        ({"recall": 0.9}, ["ripe", ENTER], {"find": "ripe"}),
        ({}, [DOWN] * 3 + ["<right>", "<right>", ENTER], {"vote_column": "old"}),
        ({"target": "90%", "target_predicted": True}, ["a,b", ENTER], {"classes": "a,b"}),
    ],
)
async def test_an_aim_makes_the_session_that_its_flags_would(
    open_app, first_run, make_session, table, given, keys, flags
):
    async with open_app(first_run(table, **given)) as person:
        await person.type(*keys)
        made = person.state.session
    expected = make_session(table, **given, **flags)
    assert (made.settings, made.classes) == (expected.settings, expected.classes)


async def test_exploring_leads_to_the_topics_though_classes_are_known(open_app, first_run, table):
    async with open_app(first_run(table, vote_column="old")) as person:
        assert "Which column holds them?  old" in person.text
        await person.type(DOWN, ENTER)
        assert "groups of like rows." in person.lines[0]


async def test_what_is_missing_wrong_or_impossible_is_said(open_app, first_run, things):
    start = first_run(things)
    async with open_app(start) as person:
        assert all(aim.title in person.text for aim in AIMS)
        await person.type(DOWN, ENTER)
        assert "Type the classes first" in person.text
        await person.type("a,b", "<tab>", "120", ENTER)
        assert "such as 97%, not 120" in person.text
        await person.type(DOWN, "a,b", ENTER)
        assert "Name one thing" in person.text
        await person.click("Check existing")
        await person.type("quiet", ENTER)
        assert "does not apply here: the file has one column" in person.text
        assert person.app.return_code is None
    assert not start.where.exists()


def test_only_columns_with_a_few_repeated_values_are_offered_for_a_check(table):
    rows = pd.read_csv(table).assign(price=[n * 1.5 for n in range(40)])
    assert Draft(plan_import(rows)).columns_to_check == ["shelf", "old"]
    assert Draft(plan_import(rows.rename(columns={"old": "label"}))).answers[COLUMN] == "label"
    assert "no column has" in Draft(plan_import(rows[["text", "price"]])).obstacles[CHECK]


def test_a_column_of_tags_can_be_checked_once_tags_are_on(table):
    pairs = [f"t{n % 7};u{n % 6}" for n in range(40)]  # no two alike
    draft = Draft(plan_import(pd.read_csv(table)[["text"]].assign(about=pairs)))
    draft.choose(CHECK)
    assert CHECK in draft.obstacles
    draft.set_options(multi_label=True)
    assert (draft.obstacles, len(draft.finish().classes)) == ({}, 13)


def test_options_stay_unless_the_aim_rules_them_out(table):
    draft = Draft(plan_import(table, ImportOptions(target=0.9, ignore="shelf", multi_label=True)))
    assert (draft.aim, draft.answers[SHARE]) == (GUARANTEE, "90%")
    draft.answers |= {CLASSES: "a,b", SOUGHT: "ripe", COLUMN: "old"}
    draft.set_column("text", kind="category")
    found = {}
    for aim in CHECK, FIND, CLASSIFY:
        draft.choose(aim)
        plan = draft.finish()
        found[aim] = plan.goal and plan.goal["kind"], list(plan.classes), plan.columns[2].role
        assert (plan.columns[0].kind, plan.columns[1].role) == ("category", "ignore")
    assert found == {
        CHECK: ("guarantee", ["fruit", "tool"], "vote"),
        FIND: ("find", ["ripe"], "feature"),
        CLASSIFY: (None, ["a", "b"], "feature"),
    }
    draft.choose(CHECK)
    with pytest.raises(QbcError, match="is the column to check"):
        draft.set_column("old", role="ignore")
