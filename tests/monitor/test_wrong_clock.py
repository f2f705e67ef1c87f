"""A clock that is a year ahead for a moment stops nothing."""

from datetime import UTC, datetime, timedelta
from threading import Event, Thread

import pytest
from apscheduler.schedulers import base

from tests.support.desk import sp500
from volmon.workflows import daemon
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.outbox import add_silence
from volmon.workflows.schedule import Job, tick

pytestmark = pytest.mark.usefixtures("undrawn")

FRIDAY = datetime(2008, 9, 12, 22, tzinfo=UTC)
LEHMAN = datetime(2008, 9, 15, 22, tzinfo=UTC)
YEAR = timedelta(days=364)


@pytest.fixture(autouse=True)
def _desk(desk):
    desk.save(sp500()[:"2008-09-15"])
    desk.configure(alerts={"digest": "off"})


def tick_at(desk, now):
    return tick(desk.config, now, live_prices(None))


def shocks(desk):
    return [(str(r.alert.day), r.status) for r in desk.records() if r.alert.kind == "shock"]


def test_the_next_close_is_still_fetched(desk):
    desk.save(sp500()[:"2008-09-12"])
    tick_at(desk, FRIDAY)
    tick_at(desk, FRIDAY + YEAR)
    desk.save(sp500()[:"2008-09-15"])

    tick_at(desk, LEHMAN)

    assert shocks(desk) == [("2008-09-15", "sent")]
    assert tick_at(desk, LEHMAN + timedelta(minutes=1)) is None


def test_pending_mail_is_still_retried(desk, mail):
    desk.configure(alerts={"digest": "off", "email": mail.settings()})
    mail.refusals["*"] = "451 later"
    tick_at(desk, LEHMAN)
    tick_at(desk, LEHMAN + YEAR)
    mail.refusals.clear()

    tick_at(desk, LEHMAN + timedelta(minutes=15))

    assert shocks(desk) == [("2008-09-15", "sent")]


def test_the_pause_after_an_error_does_not_last_a_year(desk):
    fetches = iter([lambda *_: 1 / 0, live_prices(None)])
    job = Job(desk.config, lambda: next(fetches))

    job(LEHMAN + YEAR)
    job(LEHMAN)

    assert shocks(desk) == [("2008-09-15", "sent")]


def test_a_silence_outlives_the_wrong_tick(desk):
    desk.save(sp500()[:"2008-09-12"])
    add_silence(desk.config, None, "1w", "", FRIDAY)
    tick_at(desk, FRIDAY + YEAR)
    desk.save(sp500()[:"2008-09-15"])

    tick_at(desk, LEHMAN)

    assert shocks(desk) == [("2008-09-15", "silenced")]


def test_a_silence_set_by_the_wrong_clock_holds_neither_now_nor_then(desk):
    add_silence(desk.config, None, "1d", "", FRIDAY + YEAR)

    tick_at(desk, LEHMAN)
    tick_at(desk, FRIDAY + YEAR + timedelta(hours=1))

    assert shocks(desk) == [("2008-09-15", "sent")]
    assert {record.status for record in desk.records()} == {"sent"}


@pytest.mark.parametrize("wrong_readings", [1, 2, 4])
def test_the_ticking_itself_goes_on(monkeypatch, wrong_readings):
    errors = iter([YEAR] * wrong_readings)

    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + next(errors, timedelta(0))

    monkeypatch.setattr(daemon, "TICK", timedelta(milliseconds=20))
    ticks, enough = [], Event()
    scheduler = daemon.ticker(lambda now: ticks.append(now) or (ticks[5:] and enough.set()))
    monkeypatch.setattr(base, "datetime", Clock)

    Thread(target=scheduler.start, daemon=True).start()

    assert enough.wait(20)
    scheduler.shutdown()
