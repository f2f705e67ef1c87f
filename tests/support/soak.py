"""Years of the real scheduler on the samples and a traded fund, with faults mixed in."""

import os
import signal
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import volmon
from tests.support.killer import die_at
from tests.support.mail import MailServer, words_of
from volmon.config import load_config
from volmon.market.timetable import Moment
from volmon.sources.samples import read_sample
from volmon.store.state import open_snapshot
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.schedule import tick
from volmon.workflows.survey import survey

SAMPLES = {"SPX": "sample:sp500", "COMP": "sample:nasdaq"}
FAULTS = ["downtime", "year ahead", "hours ahead", "false calm", "false crash", "config", "mail"]
ALL_CLEAR = "no shocks, all prices up to date"


@dataclass
class Soak:
    folder: Path
    mail: MailServer
    first: str
    last: str
    seed: int = 0
    fault_chance: float = 0.15
    kills: int = 0
    happened: Counter = field(default_factory=Counter)
    falsified: set = field(default_factory=set)  # (symbol, day) whose first bar was wrong

    def __post_init__(self):
        self.chance = np.random.default_rng(self.seed)
        start = str(int(self.first[:4]) - 2)
        self.bars = {
            name: read_sample(source)[start : self.last] for name, source in SAMPLES.items()
        }
        self.days = list(self.bars["SPX"][self.first :].index.date)
        self.kills_left, self.held = self.kills, {}  # the fund's quantities after each day's close
        self.dealer = np.random.default_rng(self.seed)
        # Each kind comes once in every round, so that a short soak meets them all.
        self.faults = (fault for _ in count() for fault in self.chance.permutation(FAULTS).tolist())

    def run(self):
        self.configure()
        resumes = date.min
        for place, day in enumerate(self.days):
            is_settling = place == 0 or len(self.days) - place <= 3
            is_faulty = not is_settling and self.chance.random() < self.fault_chance
            if day < resumes and not is_settling:
                continue
            self.kills_today = -(-self.kills_left // max(len(self.days) - place - 3, 1))
            self.kills_today *= self.chance.random() < 2 * self.kills_left / (
                len(self.days) - place
            )
            fault = next(self.faults) if is_faulty else None
            self.happened[fault] += 1
            if fault == "downtime":
                resumes = day + timedelta(
                    days=int(self.chance.integers(2, min(50, len(self.days) // 4)))
                )
            else:
                self.one_day(day, fault)
        return self

    def one_day(self, day, fault):
        evening = datetime.combine(day, time(22), UTC)
        self.mail.refusals = {"*": "451 try later"} if fault == "mail" else {}
        self.trade(day)
        if fault == "config":
            self.configure()
        if fault in ("hours ahead", "false calm", "false crash"):
            self.publish(day, wrong_by=0.91 if fault == "false crash" else 0.999)
            self.tick(evening)
            if fault == "hours ahead":
                self.tick(evening - timedelta(hours=8))
            evening += timedelta(minutes=30)
        self.publish(day, saved_at=evening - timedelta(minutes=1))
        self.tick(evening)
        if fault == "year ahead":
            self.tick(evening + timedelta(days=365))
        self.tick(evening + timedelta(hours=8))

    def trade(self, day):
        self.held[day] = {
            "SPX": self.dealer.integers(800, 1200),
            "COMP": self.dealer.integers(-90, 200),
        }
        lines = "".join(f"{name},{quantity}\n" for name, quantity in self.held[day].items())
        (self.folder / "fund.csv").write_text(f"symbol,quantity\n{lines}")

    def configure(self):
        spell = self.chance.choice([str.upper, str.lower, str.title])
        markets = [
            {"symbol": spell(name), "name": name, "file": f"{name}.csv", "calendar": "XNYS"}
            for name in self.chance.permutation(list(SAMPLES)).tolist()
        ]
        to = ["desk@example.com", "boss@example.com"][: self.chance.integers(1, 3)]
        digest = str(self.chance.choice(["weekly", "weekly", "daily"]))
        alerts = {"email": self.mail.settings(to=to), "digest": digest}
        funds = [{"name": "Fund", "file": "fund.csv"}]
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump({"markets": markets, "portfolios": funds, "alerts": alerts}))
        self.config = load_config(path)

    def publish(self, day, wrong_by=None, saved_at=None):
        """A rolling export of half a year, after the first."""
        victim = self.chance.choice(list(SAMPLES))
        for name, bars in self.bars.items():
            export = bars[: str(day)].iloc[0 if day == self.days[0] else -120 :].copy()
            if wrong_by and name == victim:
                before = export["close"].iloc[-2]
                export.iloc[-1] = [before, before, before * wrong_by, before * wrong_by]
                self.falsified.add((name, day))
            export.to_csv(path := self.folder / f"{name}.csv")
            at = (saved_at or datetime.combine(day, time(21), UTC)).timestamp()
            os.utime(path, (at, at))

    def tick(self, now):
        """Killed at a random write or SMTP command while kills remain, then run to the end."""
        for _ in range(min(self.kills_today, self.kills_left)):
            step = int(self.chance.integers(1, 25))
            if (child := os.fork()) == 0:
                try:
                    die_at(step)
                    tick(self.config, now, live_prices(None))
                finally:
                    os._exit(0)
            if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
                break
            self.happened["kill"] += 1
            self.kills_left -= 1
            self.kills_today -= 1
        tick(self.config, now, live_prices(None))

    def check(self):
        """Asserts the promises, against a clean analysis. Returns the counts that they cover."""
        with open_snapshot(self.folder / "state") as store:
            records = store.outbox.records()[::-1]
            moment = Moment(datetime.combine(self.days[-1], time(23), UTC))
            fund = survey(self.config, store, moment).view["Fund"].book.table[self.first :]
        received = {
            email["Message-ID"]: email
            for email, to in zip(self.mail.received, self.mail.recipients, strict=True)
            if "desk@example.com" in to
        }
        assert set(received) == {f"<{each.message_id}@volmon.invalid>" for each in records}
        tables = {name: volmon.analyze(bars, calendar="XNYS") for name, bars in self.bars.items()}
        counts = Counter(messages=len(received), repeats=len(self.mail.received) - len(received))
        for name, table in tables.items():
            own = [each for each in records if each.alert.symbol.upper() == name]
            counts["shocks"] += self._check_shocks(name, table[self.first :], own, received)
            counts["crises"] += self._check_crises(name, table[self.first :], own)
        counts["fund days"] = self._check_fund(fund, [each.alert for each in records])
        for email in received.values():
            if ALL_CLEAR in email["Subject"]:
                counts["all-clears"] += self._check_all_clear(email, tables)
        assert not list(self.folder.rglob("*.tmp"))
        return counts

    def _check_fund(self, table, alerts):
        """Every day is in its record, with the P&L of what was held, and each breach is told."""
        changes = {name: bars["close"].diff() for name, bars in self.bars.items()}
        assert list(table.index.date) == self.days
        for day in self.days:
            held = self.held[max((d for d in self.held if d < day), default=self.days[0])]
            expected = sum(quantity * changes[name][str(day)] for name, quantity in held.items())
            assert table["pnl"][str(day)] == pytest.approx(expected, abs=0.01), day
        last_words = {a.day: a for a in alerts if (a.symbol, a.kind) == ("Fund", "breach")}
        told = {day for day, alert in last_words.items() if alert.phase != "over"}
        assert told == set(table.query("breach").index.date)
        return len(table)

    def _check_shocks(self, name, table, records, received):
        real = set(table.index[table["shock"] != ""].date)
        verdicts = [each for each in records if each.alert.kind in ("shock", "correction")]
        last_words = {each.alert.day: each for each in verdicts}
        assert {day for day, each in last_words.items() if each.alert.kind == "shock"} == real
        for day, times in Counter(each.alert.day for each in verdicts).items():
            assert times == 1 or (name, day) in self.falsified
        for day in real:
            assert str(day) in words_of(received[f"<{last_words[day].message_id}@volmon.invalid>"])
        return len(real)

    def _check_crises(self, name, table, records):
        in_crisis = table["regime"] == "crisis"
        real = list(table.index[in_crisis.astype(int).diff() == 1].date)
        told = [each.alert for each in records if each.alert.kind == "regime"]
        entered = [alert.day for alert in told if alert.headline.startswith("Crisis:")]
        assert [entered.count(day) for day in real] == [1] * len(real)
        assert all(day in real or (name, day) in self.falsified for day in entered)
        if told:
            last = max(reversed(told), key=lambda alert: alert.day)
            assert (last.phase == "new") == in_crisis.iloc[-1]
        return len(real)

    def _check_all_clear(self, email, tables):
        written_at = email["Date"].datetime
        day = max(day for day in self.days if day <= (written_at - timedelta(hours=21)).date())
        assert written_at.date() - day < timedelta(days=6)  # so not under a clock a year ahead
        for name, table in tables.items():
            if (name, day) not in self.falsified:
                row = table.loc[pd.Timestamp(day)]
                assert (row["shock"], row["breach"], row["regime"] == "crisis") == (
                    "",
                    False,
                    False,
                )
        return 1
