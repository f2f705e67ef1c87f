import re

import pandas as pd
import pytest

from tests.support.desk import sp500
from tests.support.mail import words_of

WINDOW = {"name": "autumn", "start": "2008-09-10", "end": "2008-09-19"}


def test_replay_writes_what_daily_runs_send_and_touches_nothing_live(desk, mail, monkeypatch):
    monkeypatch.setattr("volmon.workflows.monitoring.run.write_dashboard", lambda *_: None)
    desk.save(sp500())
    markets = [{"symbol": "^GSPC", "file": "prices.csv"}, "sample:nasdaq"]
    desk.configure(markets, lead="^GSPC", crises=[WINDOW], alerts={"email": mail.settings()})

    result = desk.volmon("replay", "--crisis", "autumn", "--config", "config.yaml", "--out", "out")

    assert result.status == 0
    assert mail.received == []
    assert not desk.database.parent.exists()
    assert not (desk.folder / "output").exists()

    for day in pd.date_range(WINDOW["start"], WINDOW["end"]):
        desk.run(day.date())

    def contents(emails):
        unlinked = r"Dashboard: \S+|Written by.*"
        return [(each["Subject"], re.sub(unlinked, "", words_of(each))) for each in emails]

    assert len(mail.received) >= 2
    assert contents(desk.emails("out")) == contents(mail.received)
    timeline = (desk.folder / "out/index.html").read_text()
    assert timeline.count("Read the email") == len(mail.received)
    assert "Lehman bankruptcy" in timeline


def replayed(desk, start, end, markets, **settings):
    """The terminal's result and the page."""
    desk.configure(markets, crises=[{"name": "mine", "start": start, "end": end}], **settings)
    result = desk.volmon("replay", "--crisis", "mine", "--config", "config.yaml", "--out", "out")
    return result, (desk.folder / "out/index.html").read_text()


def test_emails_link_to_the_timeline_and_a_second_replay_leaves_only_its_own(desk):
    desk.save(sp500())
    live = {"dashboard_url": "https://example.com/volmon/"}
    replayed(desk, "2008-09-15", "2008-09-15", None)
    kept = desk.folder / "out/alerts/2008-09-15-shock-0123456789ab.eml"
    kept.write_text("Subject: not from a replay")

    replayed(desk, "2008-09-29", "2008-09-29", None, alerts=live)

    kept.unlink()
    (email,), (preview,) = desk.emails("out"), desk.folder.glob("out/emails/*")
    assert "2008-09-29" in email["Subject"]
    assert f"Dashboard: {desk.folder / 'out/index.html'}" in words_of(email)
    assert re.findall('href="(.*?)"', preview.read_text()) == ["../index.html#2008-09-29"]


def test_a_new_york_rally_is_not_named_after_that_days_event_in_tokyo(desk):
    desk.save(sp500())
    markets = [
        {"symbol": symbol, "file": "prices.csv", **region}
        for symbol, region in [("NY", {"region": "us"}), ("TOKYO", {"region": "jp"}), ("ANY", {})]
    ]

    _, page = replayed(desk, "2008-09-29", "2008-09-30", markets, alerts={"shocks_per_year": 12})

    labels = re.findall(r"hock: (\w+) ([−+]).*?<small>(.*?)</small>", page, re.DOTALL)
    assert len(labels) == 6
    named = {(market, sign) for market, sign, event in labels if event == "TARP vote fails"}
    assert named == {("NY", "−"), ("ANY", "−"), ("TOKYO", "+")}


def test_the_page_names_whatever_failed_or_was_left_out(desk):
    desk.save(sp500())
    desk.save(sp500()[:"2007"], "ended.csv")
    desk.save(sp500()["2008-09-08":], "young.csv")
    markets = [f"{name}.csv" for name in ("prices", "ended", "young", "missing")]
    portfolios = [
        {"name": "Kept", "positions": {"prices": 1e6}},
        {"name": "Lost", "positions": {"prices": 1e6, "ended": 1e6}},
    ]

    result, page = replayed(
        desk, "2008-09-12", "2008-09-15", markets, lead="ended", portfolios=portfolios
    )

    assert result.status == 1
    for sentence in (
        "ended is left out: its prices run from 2006-01-03 to 2007-12-31.",
        "Lost is left out, because one of its markets is.",
        "without their lead, ended.",
        "young failed in 2 of 2 runs: too little history",
        "missing failed, and is left out",
    ):
        assert sentence in page
        assert sentence in result.err
    assert "1 email on Kept, prices." in page
    assert 'alt="Kept:' in page


def test_each_limit_is_counted_whether_or_not_it_fired(desk):
    desk.save(sp500())
    limits = [
        {"for": "^GSPC", "loss_above": "4%", "warn_at": "80%"},
        {"for": "Fund", "loss_above": 45_000},
        {"for": "^GSPC", "volatility_above": "300%"},
    ]
    portfolios = [{"name": "Fund", "positions": {"^GSPC": 1e6}}]
    # The closes moved by −3.4%, +0.6%, +1.4%, +0.2%, −4.7%, +1.8% and −4.7%.
    result, page = replayed(
        desk, "2008-09-09", "2008-09-17", None, portfolios=portfolios, limits=limits
    )

    assert "2 of 3 limits would have fired." in result.out
    assert "S&P 500, day's loss above 4%: 2 crossings and 1 warning." in result.out
    assert "Fund, day's loss above 45,000: 2 crossings and 0 warnings." in result.out
    assert "volatility above 300%" in page
    assert (page.count("2 of 7"), page.count("0 of 7")) == (2, 1)


def test_a_shock_that_the_budget_keeps_is_counted_as_waiting(desk):
    desk.save(sp500())
    budgets = {"shocks_per_year": 30, "emails_per_year": 2}

    result, _ = replayed(desk, "2007-03-13", "2007-03-13", None, alerts=budgets)

    assert "0 emails on S&P 500. The desk's budget still kept 1 alert waiting." in result.out


def test_a_digest_is_never_the_first_alert(desk):
    desk.save(sp500())

    result, page = replayed(desk, "2008-09-11", "2008-09-15", None, alerts={"digest": "daily"})

    assert "Read the email" in page.partition("Fri 2008-09-12")[0]
    assert "The first alert came after the close of 2008-09-15." in page
    assert "3 emails (2 routine digests)" in result.out


@pytest.mark.parametrize(
    ("crisis", "cause"), [("leman", "lehman"), ("covid", "1999-01-04 to 2018-12-31")]
)
def test_an_unknown_or_uncovered_crisis_is_refused(desk, crisis, cause):
    result = desk.volmon("replay", "--crisis", crisis)

    assert result.status == 2
    assert cause in result.err


def test_replay_refuses_the_live_output_folder(desk):
    desk.configure(["sample:sp500"])

    result = desk.volmon(
        "replay", "--crisis", "lehman", "--config", "config.yaml", "--out", "output"
    )

    assert result.status == 2
    assert not (desk.folder / "output").exists()


def test_the_demo_flags_lehman_and_can_be_run_again(desk):
    desk.volmon("demo", "--out", "demo")
    result = desk.volmon("demo", "--out", "demo")

    assert result.status == 0
    (email,) = desk.emails("demo")
    assert "S&P 500 −4.7% on 2008-09-15" in email["Subject"]
    assert "S&P 500 −4.7%" in email["Subject"]
    assert email["Subject"] in result.out
    assert "demo/index.html" in result.out
    assert len(list(desk.folder.glob("demo/charts/*.png"))) >= 2


def test_the_plain_demo_says_nothing_of_funds_and_the_funds_has_its_report(desk):
    desk.volmon("demo", "--out", "plain")
    result = desk.volmon("demo", "--fund", "--out", "fund")

    pages = [*desk.folder.glob("plain/**/*.html"), *desk.folder.glob("plain/alerts/*.eml")]
    assert not [page for page in pages if "NAV" in page.read_text().partition("base64")[0]]
    assert result.status == 0
    assert "Limit broken: Fund 99% VaR" in result.out
    page = next(desk.folder.glob("fund/portfolios/*.html")).read_text()
    for part in (
        "By desk",
        "Hedges",
        "future",
        "1200 put",
        "resized",
        "UCITS test",
        "Breach, and its causes",
    ):
        assert part in page
