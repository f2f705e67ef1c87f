"""Whatever was stored can be brought back, after any files, undos and accepts."""

import re
import sqlite3
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tests.support.desk import Desk, sp500
from tests.support.prices import random_bars
from volmon.market.timetable import Moment
from volmon.prices.ledger.revisions import Use, in_use, series_of
from volmon.store.state import open_store
from volmon.workflows import prices
from volmon.workflows.monitoring.fetching import live_prices, refresh
from volmon.workflows.monitoring.watch import load_watches

pytestmark = pytest.mark.usefixtures("undrawn")

RIGHT = sp500()["2006-11":"2007-12"].round(2)
WRONG = (random_bars(len(RIGHT)) / 2).round(2).set_axis(RIGHT.index)
EVE, NOW = "2007-02-23", datetime(2030, 1, 1, tzinfo=UTC)


def send(desk, bars):
    desk.save(bars)
    desk.run(bars.index[-1].date())


def assert_closes(desk, expected):
    assert desk.stored()["close"].to_dict() == pytest.approx(expected["close"].to_dict())


@pytest.fixture
def stored(desk):
    desk.configure()
    send(desk, RIGHT[:EVE])
    return desk


@pytest.mark.parametrize("rows", [1, 999])
@pytest.mark.parametrize("runs_between", [False, True])
def test_accept_takes_back_several_undos(stored, rows, runs_between):
    for day in ("2007-02-26", "2007-02-27", "2007-02-28"):
        send(stored, RIGHT[:day].tail(rows))
    for _ in range(3):
        stored.volmon("prices", "undo", "^GSPC")
        if runs_between:
            stored.run("2007-02-28")
    assert_closes(stored, RIGHT[:EVE])

    assert stored.volmon("prices", "accept", "^GSPC").status == 0

    assert_closes(stored, RIGHT[:"2007-02-28"])


def test_a_source_that_goes_on_has_all_that_was_undone_held(stored):
    for day in ("2007-02-26", "2007-02-27"):
        send(stored, RIGHT[:day])
    for _ in range(2):
        stored.volmon("prices", "undo", "^GSPC")
    send(stored, RIGHT[:"2007-02-28"])

    stored.volmon("prices", "accept", "^GSPC")

    assert_closes(stored, RIGHT[:"2007-02-28"])


@pytest.mark.parametrize(
    "wrong",
    [WRONG[:"2007-03-15"], WRONG["2007-03-09":"2007-03-15"], WRONG["2007-03-15":"2007-03-15"]],
    ids=["whole", "over the held days", "one row"],
)
@pytest.mark.parametrize("is_from_version_2", [False, True])
def test_a_wrong_file_amid_a_hold_costs_no_day_and_adds_none(stored, wrong, is_from_version_2):
    first, then = RIGHT["2007-03-12":"2007-03-14"], RIGHT["2007-03-16":"2007-03-19"]
    send(stored, first)
    send(stored, wrong)
    if is_from_version_2:
        with closing(sqlite3.connect(stored.database)) as database, database:
            database.execute("UPDATE revisions SET hold = NULL")
    send(stored, then)

    stored.volmon("prices", "accept", "^GSPC")

    assert_closes(stored, pd.concat([RIGHT[:EVE], first, then]))


def test_an_undone_day_comes_back_by_its_number_after_the_source_has_moved_on(stored):
    send(stored, RIGHT[:"2007-02-26"].tail(1))
    assert "Undid revision 2," in stored.volmon("prices", "undo", "^GSPC").out
    send(stored, RIGHT[:"2007-02-27"].tail(1))
    assert "--revision" in stored.volmon("prices", "accept", "^GSPC").err
    assert re.search(r"^ *2 .* undone", stored.volmon("prices", "show", "^GSPC").out, re.MULTILINE)

    results = [stored.volmon("prices", "accept", "^GSPC", "--revision", n) for n in (2, 2, 0, 6)]

    assert_closes(stored, RIGHT[:"2007-02-27"])
    assert [result.status for result in results] == [0, 0, 2, 2]
    assert "already in use" in results[1].out


class Ledger(RuleBasedStateMachine):
    """The real store and fetch, against a plain record of the closes that each step left."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.desk = Desk(Path(self.folder.name), None)
        self.desk.configure()
        self.config, self.today = self.desk.config, 70
        self.owed = {}  # by revision, the closes that accepting it must give
        self.stack = [{}]  # what each undo must go back to
        self.before_undos = None
        self.fetch(RIGHT[: self.today])

    def teardown(self):
        self.folder.cleanup()

    def look(self):
        self.history = prices.read_history(self.config, "^GSPC")
        self.closes = self.history.prices.bars["close"].dropna().to_dict()

    def note(self, offered=None):
        self.look()
        for number, revision in list(enumerate(self.history.revisions, 1))[len(self.owed) :]:
            if revision.use is Use.HELD:
                self.owed[number] = {day: offered[day] for day in revision.change.rows.index}
            else:
                self.owed[number] = self.closes
                self.stack.append(self.closes)
                self.before_undos = None

    def fetch(self, bars):
        self.desk.save(bars)
        with open_store(self.config.state_dir) as store:
            (watch,) = load_watches(
                self.config, self.config.markets, store, Moment(NOW, bars.index[-1].date())
            )
            watch = refresh(watch, live_prices(None))
            with store.transaction():
                store.prices.save("^GSPC", watch.prices)
        self.note(bars["close"])
        assert not watch.prices.first.failure

    @rule(
        days=st.sampled_from([0, 1, 1, 8]),
        rows=st.sampled_from([1, 4, 999]),
        file=st.sampled_from(["right", "right", "wrong", "corrected", "split"]),
    )
    def a_file_arrives(self, days, rows, file):
        self.today += days
        bars = {"wrong": WRONG, "split": RIGHT / 2}.get(file, RIGHT)[: self.today].copy()
        if file == "corrected":
            bars.iloc[-2] += 1
        self.fetch(bars.tail(rows))

    @precondition(lambda self: len(self.stack) > 1)
    @rule()
    def undo(self):
        prices.undo(self.config, "^GSPC", NOW)
        self.before_undos = self.before_undos or self.closes
        self.owed[len(self.owed) + 1] = self.stack.pop()
        self.look()
        assert self.closes == pytest.approx(self.stack[-1])

    @precondition(lambda self: self.history.prices.first.hold)
    @rule()
    def accept(self):
        undone, was_last = self.before_undos, self.history.revisions[-1].use is Use.UNDO
        is_undo_held = self.history.prices.first.hold.cause == "undone"
        prices.accept(self.config, "^GSPC", NOW)
        self.note()
        if undone and is_undo_held:
            assert self.closes.keys() >= undone.keys()
            assert not was_last or self.closes == pytest.approx(undone, abs=0.011)

    @rule(choice=st.integers(0, 99))
    def accept_a_revision(self, choice):
        number, before = 1 + choice % len(self.owed), self.closes
        revision, _ = prices.accept(self.config, "^GSPC", NOW, number)
        self.note()
        owed = self.owed[number]
        assert {day: self.closes.get(day) for day in owed} == pytest.approx(owed, abs=0.011)
        assert revision.change.replaces or self.closes.keys() >= before.keys()

    @invariant()
    def the_series_is_what_the_revisions_make(self):
        replayed = series_of(in_use(self.history.revisions))
        np.testing.assert_array_equal(replayed, self.history.prices.bars)


TestLedger = Ledger.TestCase
TestLedger.settings = settings(max_examples=12, stateful_step_count=14)
