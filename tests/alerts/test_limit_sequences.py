"""What is mailed of a fund's limits through edits, trades, silences, downtime and a full disk."""

import html
import os
import re
from contextlib import ExitStack
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    rule,
    run_state_machine_as_test,
)

from tests.support.desk import sp500
from tests.support.disk import unwritable
from tests.support.mail import serve_mail
from volmon.alerts.message import Silence
from volmon.config import load_config
from volmon.errors import StorageError
from volmon.market.timetable import Moment
from volmon.store.state import open_store
from volmon.workflows.monitoring import live
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.status import read_status

pytestmark = pytest.mark.usefixtures("undrawn")

BARS = sp500()["2007-06":]
RETURNS = BARS["close"].pct_change()["2008-09-10":]
EXAMPLES = int(os.environ.get("VOLMON_SEQUENCES", 5))
LOSS_LIMIT = 100_000
LOGIN = ("username", "ca_file")
VALUES = st.sampled_from([2e6, 2.1e6, 3e6, 3.9e6])  # no trade is large enough to be held
LINES = st.sampled_from([None, 70_000, 130_000, 200_000, 900_000])


class Fund(RuleBasedStateMachine):
    """Each rule changes one thing, and ends with the next evening's run."""

    def __init__(self, mail):
        super().__init__()
        self.stack, self.mail = ExitStack(), mail
        self.folder = Path(self.stack.enter_context(TemporaryDirectory()))
        BARS.to_csv(self.folder / "prices.csv")
        mail.received.clear()
        self.row, self.is_silenced = -1, False
        self.value, self.line, self.held = 2e6, 200_000, 0
        self.losses, self.shown, self.lowest, self.judged_by = [], "met", None, None

    def teardown(self):
        self.stack.close()

    @initialize()
    def start(self):
        self.evening()

    @rule(value=VALUES)
    def trade(self, value):
        self.value = value
        self.evening()

    @rule(line=LINES)
    def edit_remove_or_restore_the_limit(self, line):
        self.line = line
        self.evening()

    @rule(days=st.integers(1, 4))
    def wait(self, days):
        self.evening(days)

    @rule()
    def silence_or_lift(self):
        self.is_silenced = not self.is_silenced
        with open_store(self.folder / "state") as store, store.transaction():
            store.silences.lift("")
            if self.is_silenced:
                store.silences.add(Silence("", self.now + timedelta(days=90), ""), self.now)
        self.evening()

    @rule(values=st.lists(VALUES, min_size=1, max_size=3))
    def trade_on_a_full_disk(self, values):
        seen, was_broken = len(self.mail.received), self.shown == "broken"
        for self.value in values:
            with unwritable(), pytest.raises(StorageError):
                self.run()
            self.check_losses()
        self.run()
        self.check_losses()
        told = self.headlines(r"Limit \w+( further)?: Fund 99% VaR", seen)
        use = self.use()
        if use and not self.is_silenced:
            breaks = [line for line in told if line.startswith("Limit broken")]
            assert breaks or was_broken or use["state"] != "broken"
        assert len(told) == len(set(told))
        self.shown, self.lowest = self.shown if self.is_silenced else use and use["state"], None

    def evening(self, days=1):
        seen = len(self.mail.received)
        self.run(days)
        self.check_losses()
        use, told = self.use(), self.headlines(r"Limit \w+( further| earlier)?: Fund 99%", seen)
        if self.is_silenced:
            assert not told
            self.lowest = None
        if use is None:
            self.shown, self.lowest = "met", None
        if use is None or self.is_silenced:
            return
        breaks = any(line.startswith("Limit broken") for line in told)
        is_broken, is_same_line = use["state"] == "broken", self.judged_by == self.line
        assert is_broken or use["use"] <= 1
        if is_broken and self.shown != "broken":
            assert breaks
        if use["state"] == "met" and self.shown == "broken":
            assert any(line.startswith("Limit cleared") for line in told)
        if is_broken and self.lowest and days == 1:
            assert breaks == (use["use"] > 1 and use["use"] >= 1.5 * self.lowest)
        if is_broken and not is_same_line and self.lowest:
            assert use["use"] > 1  # an edited limit is judged afresh
        if not is_broken or days > 1:
            self.lowest = None
        elif breaks or self.lowest:
            self.lowest = use["use"] if breaks else min(self.lowest, use["use"])
        self.shown, self.judged_by = use["state"], self.line

    def run(self, days=1):
        for day, change in RETURNS.iloc[self.row + 1 : self.row + 1 + days].items():
            self.losses += [f"{day:%F}"] * bool(-self.held * change > LOSS_LIMIT)
        self.row, self.held = self.row + days, self.value
        self.now = datetime.combine(RETURNS.index[self.row], time(23), UTC)
        risk = [{"for": "Fund", "value_at_risk_above": self.line}] * bool(self.line)
        keys = {
            "markets": [{"symbol": "^GSPC", "file": "prices.csv", "pricing_only": True}],
            "portfolios": [{"name": "Fund", "positions": {"^GSPC": self.value}}],
            "limits": [*risk, {"for": "Fund", "loss_above": LOSS_LIMIT}],
            "alerts": {"email": {k: v for k, v in self.mail.settings().items() if k not in LOGIN}},
        }
        (self.folder / "config.yaml").write_text(yaml.safe_dump(keys))
        self.config = load_config(self.folder / "config.yaml")
        live.run_live(self.config, Moment(self.now), live_prices(None))

    def use(self):
        uses = read_status(self.config, Moment(self.now)).view.limits
        return next((use.as_dict() for use in uses if not use.limit.measure.is_daily), None)

    def headlines(self, pattern, seen=0):
        bodies = (each.get_body(("html",)).get_content() for each in self.mail.received[seen:])
        text = "\n".join(re.sub("<[^>]*>", "", body.partition("</head>")[2]) for body in bodies)
        return [
            line.strip()
            for line in html.unescape(text).splitlines()
            if re.match(pattern, line.strip())
        ]

    def check_losses(self):
        if not self.is_silenced:
            told = self.headlines("Limit broken: Fund day's loss")
            assert sorted(line[-10:] for line in told) == self.losses


def test_a_broken_limit_is_always_told_and_told_once(monkeypatch, tmp_path):
    monkeypatch.setattr(live, "user_cache_path", lambda _: tmp_path)
    with serve_mail("none") as mail:
        run_state_machine_as_test(
            lambda: Fund(mail),
            settings=settings(
                max_examples=EXAMPLES, stateful_step_count=10, phases=[Phase.generate]
            ),
        )
