"""A state that cannot be written: alerts still go out, once, and so does word of the trouble."""

import json
import re
import sqlite3
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.desk import sp500
from tests.support.disk import limited, unwritable
from volmon.store.outbox import Outbox
from volmon.workflows.monitoring import live
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.schedule import Job

pytestmark = pytest.mark.usefixtures("undrawn")

LEHMAN = "2008-09-15"
NOTICE = "volmon cannot save its state"


@pytest.fixture(autouse=True)
def _watching(desk, mail, monkeypatch):
    monkeypatch.setattr(live, "user_cache_path", lambda _: desk.folder / "cache")
    desk.save(sp500())
    desk.configure(alerts={"email": mail.settings(), "digest": "off"})
    desk.run("2008-09-12")


def kinds(subjects):
    return ["notice" if subject.startswith(NOTICE) else "alert" for subject in subjects]


def full(_):
    return limited("PRAGMA max_page_count = 1")  # SQLite's own way to a full disk


def read_only(_):
    return unwritable()


@contextmanager
def without_a_lock(desk):
    lock = desk.database.with_name("volmon.lock")
    lock.unlink(missing_ok=True)
    lock.mkdir()
    yield
    lock.rmdir()


@contextmanager
def full_once_the_mail_is_sent(_):
    save = Outbox.save

    def save_unless_sent(outbox, delivery):
        is_on_disk = outbox._database.execute("PRAGMA database_list").fetchone()["file"]
        if is_on_disk and (delivery.channel, delivery.status) == ("email", "sent"):
            raise sqlite3.OperationalError("database or disk is full")
        save(outbox, delivery)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Outbox, "save", save_unless_sent)
        yield


@pytest.mark.parametrize("trouble", [full, read_only, without_a_lock, full_once_the_mail_is_sent])
def test_the_alert_and_the_trouble_are_each_told_once(desk, mail, trouble):
    with trouble(desk):
        assert [desk.run(LEHMAN).status for _ in range(2)] == [1, 1]
    assert kinds(mail.subjects) == ["alert", "notice"]
    assert "−4.7%" in mail.subjects[0]

    assert desk.run(LEHMAN).status == 0

    assert len(mail.received) == 2
    assert len(desk.alerts("shock")) == len(desk.emails()) == 1
    assert {record.status for record in desk.records()} == {"sent"}
    assert list(desk.folder.rglob(".told-*")) == []


def test_a_channel_that_missed_the_news_gets_it_and_the_others_no_repeat(
    desk, mail, web, monkeypatch
):
    monkeypatch.setenv("CHAT", f"json://{web.address}/")
    desk.configure(alerts={"email": mail.settings(), "channels": {"name": "c", "url_env": "CHAT"}})

    with full(desk):
        mail.refusals["*"] = "451 later"
        desk.run(LEHMAN)
        mail.refusals.clear()
        desk.run(LEHMAN)

    assert kinds(mail.subjects) == ["alert", "notice"]
    assert kinds(json.loads(body)["title"] for body in web.bodies) == ["alert", "notice"]


def test_the_scheduler_repeats_only_the_notice_daily_though_no_folder_can_be_written(desk, mail):
    (desk.folder / "cache").write_text("a file")
    desk.configure(
        alerts={"email": mail.settings(), "digest": "off"},
        state_dir="cache/state",
        output_dir="cache/output",
    )
    job = Job(desk.config, lambda: live_prices(None))

    for minutes in (0, 15, 30, 120):
        job(datetime(2008, 9, 15, 22, tzinfo=UTC) + timedelta(minutes=minutes))

    assert kinds(mail.subjects) == ["alert", "notice", "notice"]


def test_over_five_runs_a_trades_break_and_each_days_loss_are_told_once(desk, mail):
    def run(day, value):
        desk.configure(
            alerts={"email": mail.settings(), "digest": "off"},
            portfolios=[{"name": "Fund", "positions": {"^GSPC": value}}],
            limits=[{"for": "Fund", "value_at_risk_above": 400_000, "loss_above": 300_000}],
        )
        desk.run(f"2008-09-{day}")

    run(15, 1e6)
    with full(desk):
        for day in (16, 17, 18, 19, 22):
            run(day, 9e6)
    run(23, 9e6)

    bodies = [each.get_body(("plain",)).get_content() for each in mail.received]
    told = re.findall(r"Limit broken: Fund (\S+).* on 2008-09-(\d+)", "".join(bodies))
    assert told == [("99%", "16"), ("day's", "17"), ("day's", "22")]
    assert sorted(alert.day.day for alert in desk.alerts("limit")) == [16, 17, 22]
    assert list(desk.folder.rglob(".told-*")) == []
