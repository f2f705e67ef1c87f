"""The scheduler, on a simulated clock and as a real process."""

import os
import signal
import subprocess
import time
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from tests.support.mail import words_of
from tests.support.prices import random_bars, shared_bars
from tests.support.yahoo import EMPTY, RATE_LIMITED
from volmon.cores import in_a_child
from volmon.market.calendars import get_calendar
from volmon.sources.samples import read_sample
from volmon.store.state import open_snapshot
from volmon.workflows import daemon
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.schedule import Job, tick

pytestmark = pytest.mark.usefixtures("undrawn")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def impatient_prices():
    return live_prices(None, sleep=lambda _: None)


def tick_at(desk, text):
    return tick(desk.config, at(text), impatient_prices())


@pytest.mark.parametrize(
    ("day", "due"),
    [("2008-03-07", "21:45"), ("2008-03-10", "20:45"), ("2008-07-03", "17:45")],
    ids=["winter", "summer", "early close"],
)
def test_a_market_is_fetched_after_its_own_close_and_not_before(desk, yahoo, day, due):
    yahoo.serve("^GSPC", sp500())
    desk.configure(["^GSPC"], alerts={"digest": "off"})
    tick_at(desk, f"{day} 15:00")
    assert day not in desk.stored().index
    yahoo.requests.clear()

    assert tick(desk.config, at(f"{day} {due}") - timedelta(minutes=1), impatient_prices()) is None
    assert yahoo.requests == []
    tick_at(desk, f"{day} {due}")
    assert day in desk.stored().index


def test_holidays_and_weekends_make_no_request(desk, yahoo):
    yahoo.serve("^GSPC", sp500())
    desk.configure(["^GSPC"])
    tick_at(desk, "2008-07-03 18:00")
    yahoo.requests.clear()

    for moment in ("2008-07-04 21:00", "2008-07-05 21:00", "2008-07-06 21:00"):
        assert tick_at(desk, moment) is None
    assert yahoo.requests == []


@pytest.mark.parametrize("is_healthy", [True, False])
def test_the_heartbeat_goes_on_through_a_long_weekend(desk, yahoo, web, monkeypatch, is_healthy):
    yahoo.serve("^GSPC", sp500())
    monkeypatch.setenv("BEAT", f"http://{web.address}/id")
    markets = ["^GSPC"] if is_healthy else ["^GSPC", {"symbol": "A", "file": "absent.csv"}]
    desk.configure(markets, alerts={"heartbeat_url_env": "BEAT", "digest": "off"})
    tick_at(desk, "2008-07-03 18:00")
    yahoo.requests.clear()

    pinged_at = [0]
    for hour in range(2, 90, 2 if is_healthy else 10):
        tick(desk.config, at("2008-07-03 18:00") + timedelta(hours=hour), impatient_prices())
        pinged_at += [hour] * (len(web.paths) - len(pinged_at))

    assert 4 <= min(np.diff(pinged_at[1:])) <= max(np.diff([*pinged_at, 90])) <= 12
    assert set(web.paths) == {"/id" if is_healthy else "/id/fail"}
    assert yahoo.requests == []


def test_markets_that_close_together_share_an_email(desk, yahoo):
    for symbol, zone in {"^FTSE": "Europe/London", "^GDAXI": "Europe/Berlin"}.items():
        yahoo.serve(symbol, sp500(), zone)
    desk.configure(["^FTSE", "^GDAXI"], alerts={"digest": "off"})
    tick_at(desk, "2008-09-15 16:00")

    tick_at(desk, "2008-09-15 16:15")

    (email,) = desk.emails()
    assert "FTSE 100" in email["Subject"]
    assert "DAX" in email["Subject"]


def test_a_calendar_that_has_run_out_falls_back_to_weekdays(desk, yahoo):
    yahoo.serve("000001.SS", random_bars(300, start="2060-01-01"), "Asia/Shanghai")
    desk.configure(["000001.SS"])
    tick_at(desk, "2061-01-07 09:00")

    assert tick_at(desk, "2061-01-08 09:00") is None
    tick_at(desk, "2061-01-10 09:00")
    assert desk.stored("000001.SS").index[-1] == pd.Timestamp("2061-01-10")


def test_a_silence_expires_by_itself(desk):
    desk.configure()
    desk.volmon("alerts", "silence", "--for", "2h")

    with open_snapshot(desk.folder / "state") as store:
        now = datetime.now(UTC)
        active = [len(store.silences.active(now + timedelta(hours=hours))) for hours in (1, 3)]

    assert active == [1, 0]


def test_the_job_survives_an_error_and_tries_again_later(desk, caplog):
    desk.configure(["sample:sp500"])
    fetches = iter([lambda *_: 1 / 0, impatient_prices()])
    job = Job(desk.config, lambda: next(fetches))

    for minute in ("00", "01", "15"):
        job(at(f"2008-09-15 22:{minute}"))

    assert "division by zero" in caplog.text
    assert len(desk.alerts("shock")) == 1


class TestIntraday:
    @pytest.fixture
    def history(self, desk, yahoo):
        desk.configure(["^GSPC"], intraday_minutes=5, alerts={"digest": "off"})
        return read_sample("sample:sp500")["2006":"2010-05-06"].copy()

    def trade(self, yahoo, history, low, last):
        so_far = history.copy()
        so_far.loc["2010-05-06", ["low", "close"]] = low, last
        yahoo.serve("^GSPC", so_far)

    def test_the_flash_crash_is_told_in_minutes_and_followed_up(self, desk, yahoo, history):
        self.trade(yahoo, history, 1150, 1152)
        tick_at(desk, "2010-05-06 18:42")
        assert desk.emails() == []

        self.trade(yahoo, history, 1065.79, 1090)
        tick_at(desk, "2010-05-06 18:47")
        tick_at(desk, "2010-05-06 18:52")
        (provisional,) = desk.emails()
        assert "Provisional extreme shock: S&P 500 −8.6%" in provisional["Subject"]
        assert "2010-05-06" not in desk.stored().index

        yahoo.serve("^GSPC", history)
        tick_at(desk, "2010-05-06 20:45")
        _, closing = desk.emails()
        assert "confirmed at the close: S&P 500 −8.6% within the day" in closing["Subject"]
        assert closing["In-Reply-To"] == provisional["Message-ID"]
        assert "[continuing]" in words_of(closing)

    def test_a_bad_tick_is_taken_back_at_the_close(self, desk, yahoo, history):
        self.trade(yahoo, history, 1065, 1066)
        tick_at(desk, "2010-05-06 15:00")
        self.trade(yahoo, history, 1160, 1162)
        tick_at(desk, "2010-05-06 21:00")

        assert [alert.kind for alert in desk.alerts()] == ["provisional", "correction"]

    def test_it_is_off_unless_set(self, desk, yahoo, history):
        desk.configure(["^GSPC"], alerts={"digest": "off"})
        yahoo.serve("^GSPC", history)

        tick_at(desk, "2010-05-06 19:00")

        assert desk.alerts() == []


def test_2008_with_faults_delivers_every_shock_once(desk, yahoo, mail):
    markets = {
        "^GSPC": ("sp500", "XNYS", "America/New_York"),
        "^FTSE": ("ftse100", "XLON", "Europe/London"),
        "^N225": ("nikkei225", "XTKS", "Asia/Tokyo"),
    }
    prices = {symbol: shared_bars(name)["2006":"2008"] for symbol, (name, *_) in markets.items()}
    desk.configure(list(markets), lead="^GSPC", alerts={"email": mail.settings()})
    config, chance = desk.config, np.random.default_rng(2008)
    faults, faulty_days, down_until = Counter(), set(), date.min

    for day in pd.date_range("2008-01-01", "2008-12-31").date:
        fault = chance.choice(
            ["none", "rate limit", "empty", "late", "mail", "downtime"],
            p=[0.78, 0.05, 0.05, 0.05, 0.05, 0.02],
        )
        fault = fault if date(2008, 1, 3) < day < date(2008, 12, 20) else "none"
        faults[fault] += 1
        victim = chance.choice(list(markets))
        down_until = day + timedelta(4) if fault == "downtime" else down_until
        if day < down_until:
            continue
        mail.refusals = {"*": "451 try later"} if fault == "mail" else {}
        for symbol, (*_, zone) in markets.items():
            last = day - timedelta(days=int(fault == "late" and symbol == victim))
            yahoo.serve(symbol, prices[symbol][: str(last)], zone)
        if fault in ("rate limit", "empty"):
            yahoo.fail(victim, RATE_LIMITED if fault == "rate limit" else EMPTY)
        if fault in ("rate limit", "empty", "late"):
            faulty_days.add((victim, day))
        for clock in ("08:00", "22:00"):
            tick(config, at(f"{day} {clock}"), impatient_prices())

    fault_free = {
        (symbol, day.date())
        for symbol, (_, calendar, _) in markets.items()
        for day, shock in volmon.analyze(prices[symbol], calendar=calendar)["shock"][
            "2008":
        ].items()
        if shock
    }
    shocks = desk.alerts("shock")
    assert min(faults.values()) >= 3
    assert len(fault_free) >= 15
    assert Counter((alert.symbol, alert.day) for alert in shocks) == Counter(fault_free)
    words = {email["Message-ID"]: words_of(email) for email in mail.received}
    assert len(words) == len(mail.received)
    for record in desk.records():
        if record.alert.kind == "shock":
            assert str(record.alert.day) in words[f"<{record.message_id}@volmon.invalid>"]
    assert {record.status for record in desk.records()} == {"sent"}
    assert len(desk.alerts("digest")) >= 50

    troubles = [alert for alert in desk.alerts("feed") if alert.phase == "new"]
    assert troubles
    assert all((alert.symbol, alert.day) in faulty_days for alert in troubles)
    assert len(desk.alerts("feed")) == 2 * len(troubles)
    assert desk.alerts("data") == []


def test_the_real_process_sends_an_email_and_stops_on_sigterm(desk, yahoo, mail):
    now = datetime.now(UTC)
    last_day = get_calendar("XNYS").last_closed(now - timedelta(minutes=40))
    days = get_calendar("XNYS").sessions(last_day - timedelta(600), last_day)
    bars = random_bars(len(days)).set_axis(days)
    bars.iloc[-1, 2:] *= 0.9
    yahoo.serve("^GSPC", bars)
    desk.configure(["^GSPC"], delay_minutes=39, alerts={"email": mail.settings()})

    with subprocess.Popen(yahoo.command("schedule"), stderr=subprocess.PIPE, text=True) as process:
        try:
            deadline = time.monotonic() + 120
            while not mail.received and process.poll() is None and time.monotonic() < deadline:
                time.sleep(0.05)
            process.send_signal(signal.SIGTERM)
            _, log = process.communicate(timeout=120)
        finally:
            process.kill()

    assert process.returncode == 0
    assert "Next run" in log
    assert mail.subjects[0].startswith("Extreme shock: S&P 500")
    assert {record.status for record in desk.records()} == {"sent"}
    assert (desk.folder / "output/index.html").exists()


def test_a_close_that_is_the_next_open_is_judged_as_that_day_begins(desk, yahoo):
    pound = shared_bars("currencies/gbpusd")["2015-06":]
    desk.configure(["GBPUSD=X"], alerts={"digest": "off"})
    yahoo.serve("GBPUSD=X", pound[:"2016-06-24"], as_recorded=True)
    tick_at(desk, "2016-06-25 00:00")
    assert tick_at(desk, "2016-06-26 12:00") is None
    assert desk.alerts() == []

    yahoo.serve("GBPUSD=X", pound[:"2016-06-27"], as_recorded=True)
    tick_at(desk, "2016-06-27 00:00")
    (shock,) = desk.alerts("shock")
    assert str(shock.day) == "2016-06-24"
    fall = pound["open"]["2016-06-27"] / pound["open"]["2016-06-24"]
    assert shock.figures["log_return"] == pytest.approx(np.log(fall))
    assert "2016-06-27" not in desk.stored("GBPUSD=X").index
    assert tick_at(desk, "2016-06-27 12:00") is None

    yahoo.serve("GBPUSD=X", pound[:"2016-06-28"], as_recorded=True)
    assert tick_at(desk, "2016-06-28 00:00").message is None


def test_the_daemon_rests_until_a_bar_is_due_or_a_file_is_saved(desk, monkeypatch):
    desk.save(sp500()[:"2008-09-12"])
    desk.configure(alerts={"digest": "off"})
    tick_once, jobs = daemon.Daemon(desk.config_path), []
    monkeypatch.setattr(daemon, "in_a_child", lambda job: jobs.append(job) or in_a_child(job))
    desk.config_path.write_text("half: [an edit")

    for clock in ("20:00", "20:01", "20:44"):
        tick_once(at(f"2008-09-15 {clock}"))
    assert len(jobs) == 1
    tick_once(at("2008-09-15 20:45"))
    assert len(jobs) == 2

    desk.save(sp500()[:"2008-09-15"])
    os.utime(desk.folder / "prices.csv", (at("2008-09-15 20:46").timestamp(),) * 2)
    tick_once(at("2008-09-15 20:47"))
    assert len(desk.alerts("shock")) == 1


def test_the_daemon_outlives_a_job_that_is_killed(desk, monkeypatch, caplog):
    desk.configure(["sample:sp500"])
    tick_once = daemon.Daemon(desk.config_path)
    with monkeypatch.context() as patch:
        patch.setattr(daemon, "_job", lambda *_: os._exit(9))
        tick_once(at("2008-09-15 22:00"))

    tick_once(at("2008-09-15 22:15"))

    assert "its process died" in caplog.text
    assert len(desk.alerts("shock")) == 1
