"""Version 2 kept its standing conditions in its alerts' topics and figures."""

import json
import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tests.support.desk import sp500
from volmon.store import database
from volmon.store.state import open_snapshot

pytestmark = pytest.mark.usefixtures("undrawn")

DAY = "2008-09-15"
VAR, LOSS = "value_at_risk_above", "loss_above"


def limit(topic, stage, *, is_heard=True):
    return "limit", topic, "new", {"value": 9.0, "threshold": 1.0, "stage": stage}, is_heard


def save_version_2(desk, *alerts):
    desk.database.parent.mkdir()
    with closing(sqlite3.connect(desk.database)) as stored, stored:
        scripts = [script for version, script in database._migrations() if version <= 2]
        stored.executescript("\n".join([*scripts, "PRAGMA user_version = 2"]))
        stored.execute("INSERT INTO judged VALUES ('^GSPC', ?, ?, 0, 0, NULL)", [DAY, DAY])
        for kind, topic, phase, figures, is_heard in alerts:
            stored.execute(
                "INSERT INTO alerts VALUES (NULL, ?, ?, '^GSPC', ?, 'shock', ?, '', '[]', ?, ?, '',"
                " '2008-09-15T22:00:00+00:00', ?, '')",
                [topic, kind, DAY, phase, json.dumps(figures), topic, "id" if is_heard else None],
            )


def test_each_condition_is_at_the_stage_of_its_last_alert(desk):
    late = {"days_late": 3, "last_day_ordinal": date(2008, 9, 10).toordinal()}
    save_version_2(
        desk,
        limit(f"{VAR} 200000 money#10", 2),  # a message puts the more severe first
        limit(f"{VAR} 200000 money#9", 1),
        limit(f"{VAR} 2.5%#0", 1),
        limit(f"{VAR} 2.5%#1", 2, is_heard=False),
        limit(f"{LOSS} 25 bp#0", 2),
        limit("var_breach#0", 2),
        limit("var_breach#1", 0),
        ("limit", "stress_loss_above 5%", "new", {}, True),
        ("feed", "new-0", "new", late, True),
        ("feed", "fallback-0", "new", {}, True),
        ("feed", "fallback-1-silenced", "over", {}, False),
        ("data", "held-12-other_series", "new", {}, True),
        ("data", "set-aside-stray-2009-01-01", "new", {}, True),
    )

    with open_snapshot(desk.database.parent) as store:
        found = store.standings.by_subject()["^gspc"]

    assert {
        (each.name, each.day and str(each.day)): (it.stage, it.heard, it.cause or it.notes.line)
        for each, it in found.items()
        if it.stage or it.heard
    } == {
        (f"{VAR} money", None): (2, 2, 200_000),
        (f"{VAR} %", None): (2, 1, 2.5),
        (f"{LOSS} bp", DAY): (2, 2, 25),
        ("unjudged stress_loss_above %", None): (2, 2, None),
        ("feed", None): (2, 2, None),
        ("fallback", None): (0, 2, None),
        ("held", None): (2, 2, "other_series"),
        ("set aside", None): (2, 2, "stray-2009-01-01"),
    }
    (feed,) = (it.notes for each, it in found.items() if each.name == "feed")
    assert (feed.size, feed.day) == (3, date(2008, 9, 10))


def test_no_limit_is_told_again_and_one_that_grows_is(desk):
    old, present = limit(f"{VAR} 1%#0", 2), limit(f"{VAR} 2%#0", 2)
    save_version_2(desk, old, present, limit(f"{LOSS} 4%#0", 2))
    desk.save(sp500())
    desk.configure(limits=[{"for": "^GSPC", VAR: "2%", LOSS: "4%"}])

    desk.run(DAY)
    assert len(desk.alerts("limit")) == 3

    desk.run("2008-09-29")
    assert {a.phase for a in desk.alerts("limit")[3:] if "VaR" in a.headline} == {"escalating"}
