"""Every accident, with trades, downtime and late prices, in any order, against the plain loop."""

from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.support.fund import ISSUED, Fund
from volmon.errors import StorageError

markets = st.sampled_from(["US", "TECH", "GERMAN", "EURUSD"])


class FundMachine(RuleBasedStateMachine):
    """Each rule is some evenings. `fund.held` and `self.true` are in the first day's shares."""

    sequences = evenings = 0

    @initialize(day=st.sampled_from(["2020-01-15", "2020-03-05", "2020-03-12", "2020-04-07"]))
    def begin(self, day):
        FundMachine.sequences += 1
        self.scratch = TemporaryDirectory()
        self.fund = fund = Fund(Path(self.scratch.name), day)
        self.true = {symbol: dict(closes) for symbol, closes in fund.closes.items()}
        self.first, self.issued, self.shares, self.absent = fund.day, {}, 1, set()
        self.evening(0)

    def teardown(self):
        if hasattr(self, "scratch"):
            self.scratch.cleanup()

    def write(self, lines):
        self.fund.write([(s, f, a * self.shares if s == "TECH" else a) for s, f, a in lines])

    def evening(self, days=1, *, is_held=False, is_right=True):
        fund = self.fund.next_day(days)
        fund.run()
        FundMachine.evenings += 1
        record, book = fund.record, fund.view.book
        assert (fund.view.hold is not None) == is_held
        if is_right:
            fund.check_pnl(self.true)
        assert sum(each.pnl for each in book.positions) == pytest.approx(
            record["pnl"].fillna(0).iloc[-1], abs=1e-3
        )
        for day, figures in record[ISSUED].iterrows():
            assert self.issued.setdefault(day, figures.tolist()) == pytest.approx(figures.tolist())
        assert set(record.index) == set(self.issued)
        assert not self.absent & set(record.index)

    @invariant()
    def alerts_are_those_of_the_record(self):
        fund = self.fund
        assert fund.standing_days("breach") == set(fund.record.query("breach").index)
        assert fund.standing_days("shock") == set(fund.record.query("shock != ''").index)
        assert all(alert.day >= self.first for alert in fund.alerts())
        assert (fund.record["data_note"] == "").all()

    @rule(days=st.integers(1, 4))
    def downtime(self, days):
        self.evening(days)
        traded = {day for day in self.true["US"] if self.first <= day <= self.fund.day}
        assert traded - self.absent <= set(self.fund.record.index)

    @rule(sizes=st.tuples(*[st.sampled_from([0.7, 1, 1.35])] * 3), hedge=st.sampled_from([0, -9e5]))
    def trade(self, sizes, hedge):
        fund = self.fund.next_day()
        lines = [
            (s, form, k * amount) for k, (s, form, amount) in zip(sizes, fund.lines, strict=False)
        ]
        fund.held[fund.day] = lines + [("FUTURE", "value", hedge)] * bool(hedge)
        self.write(fund.lines)
        self.evening(0)

    @rule(symbol=markets)
    def late_price(self, symbol):
        self.fund.late = {symbol}
        self.evening(is_right=False)
        self.fund.late = set()
        self.evening()

    @rule(symbol=st.sampled_from(["US", "TECH"]))
    def false_tick_that_is_corrected(self, symbol):
        closes, day = self.fund.closes[symbol], self.fund.next_day().day
        right = dict(closes)
        closes.update({day: 0.82 * closes[day]} if day in closes else {})
        self.evening(0, is_right=False)
        closes.update(right)
        self.evening()

    @rule(accident=st.sampled_from(["cut", "zeros", "other fund"]), days=st.integers(1, 2))
    def accident(self, accident, days):
        (symbol, form, amount), *rest = lines = self.fund.lines
        wrong = {
            "cut": [(symbol, form, amount / 1000)],
            "zeros": [(symbol, form, amount * 1000), *rest],
            "other fund": [("FUTURE", "value", 8e6)],
        }
        self.write(wrong[accident])
        before = len(self.fund.alerts("data"))
        for _ in range(days):
            self.evening(is_held=True)
        assert len(self.fund.alerts("data")) == before + 1
        self.write(lines)
        self.evening()

    @rule(remedy=st.sampled_from(["amend", "undo"]))
    def slip_that_is_not_held(self, remedy):
        (symbol, form, amount), *rest = lines = self.fund.lines
        self.write([(symbol, form, amount * 1.9), *rest])
        self.evening()
        day = self.fund.day
        if remedy == "undo":
            assert self.fund.volmon("positions", "undo", "Fund")[0] == 0
            self.evening(is_held=True)
        self.write(lines)
        self.evening(is_right=remedy == "undo")
        if remedy == "amend":
            right = [(s, f, a * self.shares if s == "TECH" else a) for s, f, a in lines]
            assert self.fund.amend(right, day)[0] == 0
            self.evening(0)

    @rule(file_after=st.sampled_from([-1, 0, 1]))
    def split(self, file_after):
        fund = self.fund
        if self.shares > 1 or any(
            fund.day + timedelta(n) not in self.true["TECH"]
            and (fund.day + timedelta(n)).weekday() < 5
            for n in range(6)
        ):
            return
        for step in (-1, 0, 1):
            if step == 0:
                fund.closes["TECH"] = {day: close / 4 for day, close in fund.closes["TECH"].items()}
            if step == file_after:
                self.shares = 4
                self.write(fund.lines)
            self.evening()
            (value,) = (each.value for each in fund.view.book.positions if each.symbol == "TECH")
            assert value == pytest.approx(fund.lines[1][2] * self.true["TECH"][fund.day], rel=1e-6)
        assert any("4-for-1" in alert.headline for alert in fund.alerts("data"))

    @rule(days=st.integers(2, 6))
    def removal(self, days):
        fund, kept = self.fund, self.fund.settings.pop("portfolios")
        left = fund.day
        fund.next_day().run()
        fund.settings["portfolios"] = kept
        fund.next_day(days)
        while fund.day not in self.true["US"]:
            fund.next_day()
        self.absent |= {left + timedelta(n) for n in range(1, (fund.day - left).days)}
        self.evening(0)

    @rule(days=st.integers(1, 2))
    def full_disk(self, days):
        with patch("volmon.workflows.monitoring.live.open_store", side_effect=StorageError("full")):
            for _ in range(days):
                with pytest.raises(StorageError):
                    self.fund.next_day().run()
        self.evening()
