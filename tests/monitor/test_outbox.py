"""Every alert arrives, or stays in sight."""

import json
import logging
import re
from datetime import UTC, datetime

import pytest

from tests.support.desk import sp500
from tests.support.mail import PASSWORD, free_port, words_of
from volmon.market.timetable import Moment
from volmon.workflows.monitoring import run
from volmon.workflows.monitoring.fetching import live_prices
from volmon.workflows.monitoring.live import run_live

pytestmark = pytest.mark.usefixtures("undrawn")

LEHMAN = "2008-09-15"
BOTH = ["desk@example.com", "boss@example.com"]


@pytest.fixture(autouse=True)
def _prices(desk):
    desk.save(sp500())


def status(desk, day=LEHMAN):
    return desk.volmon("status", "--as-of", day)


def test_a_temporary_refusal_is_retried_for_that_recipient_under_the_same_id(desk, mail):
    desk.configure(alerts={"email": mail.settings(to=BOTH)})
    mail.refusals["boss@example.com"] = "450 mailbox busy"

    assert desk.run(LEHMAN).status == 1
    assert status(desk).status == 1
    assert "pending" in desk.volmon("alerts", "list").out

    mail.refusals.clear()
    assert desk.run(LEHMAN).status == 0
    assert mail.recipients == [["desk@example.com"], ["boss@example.com"]]
    assert len({email["Message-ID"] for email in mail.received}) == 1
    assert status(desk).status == 0


def test_an_alert_waits_out_a_server_that_is_down(desk, mail):
    desk.configure(alerts={"email": mail.settings(port=free_port())})
    assert desk.run(LEHMAN).status == 1
    assert len(desk.emails()) == 1

    desk.configure(alerts={"email": mail.settings()})
    desk.run(LEHMAN)

    assert len(mail.received) == 1


def test_a_permanent_refusal_stays_visible_until_retried(desk, mail):
    desk.configure(alerts={"email": mail.settings()})
    mail.refusals["*"] = "550 no such user"
    assert desk.run(LEHMAN).status == 1

    mail.refusals.clear()
    assert desk.run(LEHMAN).status == 0
    assert mail.received == []
    assert "550 no such user" in status(desk).out
    (listed,) = desk.volmon("alerts", "list", "--json").json
    assert listed["status"] == "failed"

    assert desk.volmon("alerts", "retry").status == 0
    assert len(mail.received) == 1
    assert status(desk).status == 0


@pytest.mark.parametrize(
    ("refusal", "command"),
    [("550 no such user", ["alerts", "retry"]), ("450 later", ["run", "--as-of", LEHMAN])],
)
def test_a_corrected_recipient_gets_the_alert_and_nobody_gets_it_twice(
    desk, mail, refusal, command
):
    desk.configure(alerts={"email": mail.settings(to=["desk@example.com", "bos@example.com"])})
    mail.refusals["bos@example.com"] = refusal
    desk.run(LEHMAN)
    desk.configure(alerts={"email": mail.settings(to=["Desk@Example.com", "boss@example.com"])})

    assert desk.volmon(*command).status == 0

    assert mail.recipients == [["desk@example.com"], ["boss@example.com"]]
    assert len({email["Message-ID"] for email in mail.received}) == 1
    assert {record.status for record in desk.records()} == {"sent"}
    assert status(desk).status == 0


def test_a_removed_recipient_is_not_written_to(desk, mail):
    desk.configure(alerts={"email": mail.settings(to=BOTH)})
    mail.refusals["boss@example.com"] = "450 later"
    desk.run(LEHMAN)
    mail.refusals.clear()
    desk.configure(alerts={"email": mail.settings()})

    desk.run(LEHMAN)

    assert mail.recipients == [["desk@example.com"]]
    assert status(desk).status == 0


def test_a_removed_channel_fails_and_can_be_dismissed(desk, mail):
    desk.configure(alerts={"email": mail.settings(port=free_port())})
    desk.run(LEHMAN)
    desk.configure()

    desk.run(LEHMAN)

    assert "no longer in the config" in status(desk).out
    desk.volmon("alerts", "dismiss")
    assert status(desk).status == 0


def test_refused_chat_can_be_dismissed_but_waiting_mail_only_on_request(
    desk, mail, web, monkeypatch
):
    monkeypatch.setenv("CHAT", f"json://{web.address}/")
    desk.configure(alerts={"email": mail.settings(), "channels": {"name": "c", "url_env": "CHAT"}})
    web.status, mail.refusals["*"] = 400, "451 later"
    desk.run(LEHMAN)

    desk.volmon("alerts", "dismiss")
    desk.run(LEHMAN)
    desk.volmon("alerts", "retry")

    assert len(web.paths) == 1
    assert [each.fate for each in desk.records()[0].deliveries] == ["saved", "pending", "dismissed"]
    desk.volmon("alerts", "dismiss", "--pending")
    assert status(desk).status == 0


def test_each_recipients_fate_is_listed_and_the_pages_follow_it(desk, mail, monkeypatch):
    drawn = []
    monkeypatch.setattr(run, "write_dashboard", lambda view, log, *_: drawn.append((view, log)))
    desk.configure(alerts={"email": mail.settings(to=[*BOTH, "gone@example.com"])})
    mail.refusals = dict.fromkeys(["boss@example.com", "gone@example.com"], "550 no")
    run_live(desk.config, Moment(datetime(2008, 9, 15, 22, tzinfo=UTC)), live_prices(None))

    listed = desk.volmon("alerts", "list").out
    assert "email to desk@example.com: sent 2008-09-15 22:00 UTC" in listed
    assert "email to boss@example.com: failed 2008-09-15 22:00 UTC (550 no)" in listed

    del mail.refusals["boss@example.com"]
    desk.volmon("alerts", "retry")
    desk.volmon("alerts", "dismiss")

    assert [[each.fate for each in log[0].deliveries[1:]] for _, log in drawn] == [
        ["sent", "failed", "failed"],
        ["sent", "sent", "failed"],
        ["sent", "sent", "dismissed"],
    ]
    assert len({view.made_at for view, _ in drawn}) == 1
    _, first, second, _ = desk.volmon("alerts", "list", "--json").json[0]["deliveries"]
    assert first["tried_at"] == "2008-09-15T22:00:00+00:00" < second["tried_at"]


def test_each_channel_gets_only_what_is_severe_enough(desk, web, monkeypatch):
    monkeypatch.setenv("ALL", f"json://{web.address}/all")
    monkeypatch.setenv("PAGER", f"json://{web.address}/pager")
    channels = [
        {"name": "all", "url_env": "ALL"},
        {"name": "pager", "url_env": "PAGER", "min_severity": "extreme"},
    ]
    desk.configure(alerts={"channels": channels})

    assert desk.run(LEHMAN).status == 0

    assert web.paths == ["/all"]
    posted = json.loads(web.bodies[0])
    assert posted["title"].startswith("Shock: S&P 500 −4.7%")
    assert "99% VaR" in posted["message"]


def test_no_secret_is_shown_or_stored(desk, mail, web, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "volmon")
    monkeypatch.setenv("CHAT", f"json://{web.address}/chat-token-77")
    monkeypatch.setenv("BEAT", f"http://{web.address}/beat-token-77")
    web.status = 500
    mail.refusals["*"] = f"550 rejected for {PASSWORD}"
    chat = {"name": "chat", "url_env": "CHAT"}
    desk.configure(alerts={"email": mail.settings(), "channels": chat, "heartbeat_url_env": "BEAT"})

    results = [
        desk.run(LEHMAN),
        desk.volmon("status", "--json"),
        desk.volmon("alerts", "list"),
        desk.volmon("alerts", "test"),
    ]

    assert {"/chat-token-77", "/beat-token-77/fail", "/beat-token-77"} == set(web.paths)
    logged = [r.getMessage() for r in caplog.records if not r.name.startswith("mail.")]
    files = [path.read_bytes() for path in desk.folder.rglob("*") if path.is_file()]
    everything = repr([results, logged, files])
    assert "550 rejected" in everything
    assert PASSWORD not in everything
    assert "token-77" not in everything


def test_a_missing_secret_stops_the_first_run_not_the_first_shock(desk, mail, monkeypatch):
    monkeypatch.delenv("VOLMON_SMTP_PASSWORD")
    desk.configure(alerts={"email": mail.settings()})

    result = desk.run("2008-08-15")

    assert result.status == 2
    assert "VOLMON_SMTP_PASSWORD" in result.err


def test_a_password_typed_as_its_variable_is_not_echoed(desk, mail):
    desk.configure(alerts={"email": mail.settings(password_env="hunter2Secret")})

    result = desk.run(LEHMAN)

    assert result.status == 2
    assert "hunter2" not in result.err


def test_a_test_message_reaches_every_channel_and_is_no_alert(desk, mail):
    desk.configure(alerts={"email": mail.settings(min_severity="extreme")})

    result = desk.volmon("alerts", "test")

    assert result.status == 0
    assert mail.subjects == ["Test: volmon can reach you"]
    assert desk.alerts() == []


def test_a_silenced_alert_is_listed_with_its_reason_and_never_sent(desk):
    desk.configure()
    desk.volmon("alerts", "silence", "^gspc", "--for", "2h", "--reason", "on leave")

    desk.run(LEHMAN)
    desk.volmon("alerts", "silence", "--lift")
    desk.run(LEHMAN)

    assert desk.emails() == []
    listed = desk.volmon("alerts", "list").out
    assert listed.startswith("silenced")
    assert "on leave" in listed


def test_a_silence_follows_its_market_into_another_letter_case(desk):
    desk.configure([{"symbol": "mine", "file": "prices.csv"}])
    desk.volmon("alerts", "silence", "Mine")
    desk.configure([{"symbol": "MINE", "file": "prices.csv"}])

    desk.run(LEHMAN)

    assert {record.status for record in desk.records()} == {"silenced"}
    assert "nothing is silenced" in desk.volmon("alerts", "silence", "MINE", "--lift").out


def test_a_feed_that_died_in_a_silence_is_reported_after_it(desk):
    desk.save(sp500()[:"2008-08-01"])
    desk.configure()
    desk.volmon("alerts", "silence")
    desk.run("2008-08-14")
    desk.volmon("alerts", "silence", "--lift")

    desk.run("2008-08-14")

    assert [record.status for record in desk.records()] == ["silenced", "sent"]


@pytest.mark.parametrize("arguments", [["--for", "forever"], ["--for", "0h"], ["^GSCP"]])
def test_a_silence_needs_a_watched_market_and_an_end(desk, arguments):
    desk.configure()

    assert desk.volmon("alerts", "silence", *arguments).status == 2


def test_cron_users_get_one_digest_a_week_by_a_setting(desk):
    desk.configure(alerts={"digest": "weekly", "shocks_per_year": 1})

    for day in ("02-26", "02-27", "03-02", "03-05", "03-06"):
        desk.run(f"2007-{day}")

    first, shock, second = desk.emails()
    assert first["Subject"] == "Weekly digest of 2007-02-26: no shocks, all prices up to date"
    assert second["Subject"] == "Weekly digest of 2007-03-05: VaR breach: S&P 500; 1 shock"
    assert shock["Subject"] in words_of(second)


def test_status_needs_attention_before_any_run_and_once_runs_stop(desk):
    desk.configure()
    assert status(desk).status == 1
    assert not desk.database.exists()

    desk.run("2008-08-15")

    assert status(desk, "2008-08-16").status == 0
    late = desk.volmon("status", "--json")
    assert late.status == 1
    assert late.json["markets"][0]["state"] == "late"
    assert late.json["last_good_run"]["as_of"] == "2008-08-15"


def test_an_alert_that_was_only_saved_is_not_called_sent(desk):
    desk.save(sp500())
    desk.configure()
    desk.run("2008-09-15")

    desk.volmon("export", "--out", "all.csv", "--as-of", "2008-09-15")

    listed, exported = desk.volmon("alerts", "list").out, (desk.folder / "all.csv").read_text()
    for text in (listed, exported):
        assert {"saved", "sent"} & set(re.findall(r"\w+", text)) == {"saved"}
    (alert, *_) = desk.volmon("alerts", "list", "--json").json
    assert (alert["status"], alert["fate"]) == ("sent", "saved")
