"""A later file with other names and spellings than the session's."""

import numpy as np
import pandas as pd
import pytest

from qbc_labeling import Session


@pytest.fixture
def table(save, run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "net-amount": (rng.random(60) * 3000).round(2),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=60), "D"),
            "land": rng.choice(["US", "DE", "New-Zealand"], 60),
        }
    )
    points = (table["net-amount"] > 1500) * 1 + (table.day > "2024-06") + (table.land == "US")
    table.assign(label=np.where(points > 1, "high", "low")).to_csv("data.csv", index=False)
    table.to_csv("same.csv", index=False)
    run("init data.csv --label-column label")
    return table


def respelled(table):
    amounts = table["net-amount"].map("{:,.2f} €".format).str.translate(str.maketrans(".,", ",."))
    lands = table.land.str.lower().str.replace("-", " ")
    days = table.day.dt.strftime("%d.%m.%Y")
    return pd.DataFrame({"Country": lands, "Net Amount": amounts, " DAY": days})


def predictions(run, name, options=""):
    said = run(f"predict data.qbc {name} -o out.csv --force {options}")
    return pd.read_csv("out.csv", keep_default_na=False), said


def test_other_names_and_spellings_give_the_same_predictions(table, run):
    respelled(table).to_csv("new.csv", sep=";", index=False)
    run("predict data.qbc new.csv -o out.csv", fails="--rename")
    run("predict data.qbc new.csv -o out.csv --rename Country=lnd", fails="did you mean 'land'")
    found, said = predictions(run, "new.csv", "--rename Country=land")
    expected, nothing = predictions(run, "same.csv")
    assert found.iloc[:, 3:].equals(expected.iloc[:, 3:])
    assert found["Net Amount"].equals(respelled(table)["Net Amount"])
    assert "'Net Amount' as 'net-amount'" in said
    assert "Warning" not in said
    assert "Note" not in nothing


def test_added_rows_are_recognised_and_stored_in_the_sessions_spelling(table, exported):
    new = respelled(table)
    new.loc[60] = ["de", "1.234,50", "02.03.2024"]
    with Session.open("data.qbc") as session:
        added = session.add(new, rename={"Country": "land"})
    assert (added.rows, added.known) == (1, 60)
    assert list(exported()[-1].values())[:3] == ["1,234.50", "2024-03-02", "DE"]


def test_an_ambiguous_date_is_named_and_can_be_settled(table, save, run, exported):
    save("net-amount,day,land\n5,02/03/2024,US\n", "new.csv")
    assert "read day first" in predictions(run, "new.csv")[1]
    run("add data.qbc new.csv --date-format %m/%d/%Y")
    assert exported()[-1]["day"] == "2024-02-03"


def test_each_column_with_many_unusable_values_gets_a_warning(table, run):
    spoiled = table.assign(land="France", day=None, **{"net-amount": "a lot"})
    pd.concat([table] * 100 + [spoiled] * 200).to_csv("new.csv", index=False)
    warnings = [line for line in predictions(run, "new.csv")[1].splitlines() if "Warning" in line]
    assert [line.split("'")[1] for line in warnings] == ["net-amount", "day", "land"]
    with Session.open("data.qbc") as session, pytest.warns(UserWarning, match="'France'"):
        session.predict(table.assign(land="France"))


def test_unsure_rows_stay_blank(table, run):
    every, _ = predictions(run, "same.csv")
    least = every.qbc_confidence.median()
    sure, _ = predictions(run, "same.csv", f"--min-confidence {least}")
    expected = every.qbc_label.where(every.qbc_confidence >= least, "").tolist()
    assert sure.qbc_label.tolist() == expected != every.qbc_label.tolist()
    with Session.open("data.qbc") as session:
        assert session.predict(table, min_confidence=least).tolist() == expected
    run("predict data.qbc same.csv -o x.csv --min-confidence 90", fails="from 0 to 1")


def test_day_numbers_and_other_unicode_forms_match_the_same_rows(save, run):
    save("day,text\n2024-03-01,caf\u00e9 came late\n2024-03-02,very quick indeed\n")
    run("init data.csv")
    save("day,text\n45352,cafe\u0301 came late\n45353,very\u00a0quick indeed\n", "new.csv")
    assert "Added 0 rows" in run("add data.qbc new.csv")


def test_a_column_under_label_studios_data_is_matched_by_its_own_name(save, run):
    save('[{"data": {"text": "so late"}}, {"data": {"text": "too dear"}}]', "data.json")
    run("init data.json --classes a,b")
    save("id,text\n1,very wet\n", "new.csv")
    assert "'text' as 'data.text'" in run("add data.qbc new.csv")
