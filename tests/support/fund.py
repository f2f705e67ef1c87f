"""A watched fund in the made-up world, beside the plain loop that says what its record must be."""

import json
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, date, datetime, time, timedelta
from io import StringIO
from itertools import pairwise

import pandas as pd
import pytest
import yaml

from tests.support import world
from volmon.cli import main
from volmon.config import load_config
from volmon.market.timetable import Moment
from volmon.store.state import open_snapshot
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.live import run_live

SYMBOLS = ["US", "TECH", "FUTURE", "GERMAN", "EURUSD"]
LINES = [("US", "value", 4e6), ("TECH", "quantity", 21_000), ("GERMAN", "quantity", 17_000)]
ISSUED = ["value_at_risk_99", "expected_shortfall_975", "forecast_volatility"]


class Fund:
    def __init__(self, folder, day, lines=LINES, symbols=SYMBOLS, **settings):
        self.folder, self.day = folder, date.fromisoformat(str(day))
        self.closes = {s: dict(world.true_closes()[s]) for s in symbols}
        self.late = set()  # markets whose latest bar is withheld
        self.settings = {
            "markets": world.market_settings(symbols),
            "portfolios": [{"name": "Fund", "file": "fund.csv", "currency": "USD"}],
            **settings,
        }
        self.held = {self.day - timedelta(1): lines}  # what really was, after each day's close
        self.write(lines)

    @property
    def lines(self):
        return self.held[max(self.held)]

    def write(self, lines, **columns):
        world.as_frame(lines).assign(**columns).to_csv(self.folder / "fund.csv", index=False)

    def trade(self, lines):
        self.held[self.day] = lines
        self.write(lines)

    def next_day(self, days=1):
        self.day = pd.bdate_range(self.day, periods=days + 1)[-1].date()
        return self

    def run(self, hour=None):
        """As of the evening, or live at an hour of the day. Returns the new alerts."""
        for symbol, closes in self.closes.items():
            last = self.day - timedelta(symbol in self.late)
            world.save_closes(self.folder, symbol, {d: c for d, c in closes.items() if d <= last})
        (self.folder / "config.yaml").write_text(yaml.safe_dump(self.settings))
        before = len(self.alerts())
        moment = Moment(datetime.now(UTC), self.day)
        if hour is not None:
            moment = Moment(datetime.combine(self.day, time(hour), UTC))
        self.result = run_live(load_config(self.folder / "config.yaml"), moment, live_prices(None))
        return self.alerts()[before:]

    def volmon(self, *arguments):
        """Its exit status and output."""
        out, config = StringIO(), self.folder / "config.yaml"
        with pytest.raises(SystemExit) as stopped, redirect_stdout(out), redirect_stderr(out):
            main([*map(str, arguments), "--config", str(config)])
        return stopped.value.code, out.getvalue()

    def amend(self, lines, day):
        world.as_frame(lines).to_csv(file := self.folder / "right.csv", index=False)
        return self.volmon("positions", "amend", "Fund", file, "--date", day)

    def status(self):
        return json.loads(self.volmon("status", "--json", "--as-of", self.day)[1])

    def alerts(self, *kinds):
        """The funds' own, oldest first."""
        with open_snapshot(self.folder / "state") as store:
            alerts = [record.alert for record in store.outbox.records()[::-1]]
        own = [alert for alert in alerts if alert.symbol.upper() not in world.MARKETS]
        return [alert for alert in own if not kinds or alert.kind in kinds]

    @property
    def view(self):
        return self.result.view.portfolios[0]

    @property
    def record(self):
        table = self.view.book.table
        return table[~table["hypothetical"]].rename(index=lambda stamp: stamp.date())

    def true_pnl(self, day, closes=None):
        lines = self.held[max(each for each in self.held if each < day)]
        days = world.plain_days(lines, closes or self.closes, day)
        if days[-1] != day:
            return 0.0
        return world.plain_pnl(lines, closes or self.closes, days[-2], day)

    def check_pnl(self, closes=None):
        """Of every day that is not marked as estimated."""
        real = self.record[self.record["data_note"] == ""]["pnl"].fillna(0)
        expected = {day: self.true_pnl(day, closes) for day in real.index}
        assert real.to_dict() == pytest.approx(expected, rel=1e-6, abs=1e-3)

    def standing_days(self, kind):
        """The days whose last word was a shock, or a breach."""
        kinds = (kind, "correction") if kind == "shock" else (kind,)
        last = {alert.day: alert for alert in self.alerts(*kinds)}
        return {day for day, alert in last.items() if alert.phase != "over"}

    def gaps(self):
        return [(a, b) for a, b in pairwise(self.record.index) if b - a > timedelta(5)]
