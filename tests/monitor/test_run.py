"""`volmon run`, as a user meets it."""

import re

import pandas as pd
import pytest

import volmon
from tests.support.desk import sp500
from tests.support.mail import PASSWORD, words_of
from tests.support.prices import shared_bars
from tests.support.yahoo import EMPTY, RATE_LIMITED

LEHMAN_SUBJECT = r"Shock: S&P 500 −4\.7% on 2008-09-15, volatility \d\d% → \d\d%"


def test_from_yahoo_to_the_inbox(desk, yahoo, mail):
    yahoo.serve("^GSPC", sp500())
    desk.configure(["^GSPC"], alerts={"email": mail.settings()})

    assert desk.run("2008-09-12").status == 0
    assert mail.received == []

    before = desk.stored()
    yahoo.fail("^GSPC", RATE_LIMITED)
    limited = desk.run("2008-09-14")
    assert limited.status == 1
    assert "S&P 500 failed" in limited.err
    assert "failing" in limited.out
    assert mail.received == []
    pd.testing.assert_frame_equal(desk.stored(), before)

    yahoo.serve("^GSPC", sp500())
    assert desk.run("2008-09-15").status == 0
    assert desk.run("2008-09-15").status == 0

    (email,) = mail.received
    assert re.match(LEHMAN_SUBJECT, email["Subject"])
    assert set(mail.logins) == {PASSWORD}
    assert [copy["Message-ID"] for copy in desk.emails()] == [email["Message-ID"]]
    assert "the largest fall since" in words_of(email)
    assert re.search("Basel zone .* breached its VaR", words_of(email))
    (chart,) = (part for part in email.walk() if part.get_content_type() == "image/png")
    assert chart.get_content().startswith(b"\x89PNG")
    assert f"cid:{chart['Content-ID'].strip('<>')}" in email.get_body(("html",)).get_content()
    assert "&lt;" not in email.get_body(("html",)).get_content()
    assert (desk.folder / "output/index.html").exists()


@pytest.mark.usefixtures("undrawn")
class TestFetching:
    def test_the_first_run_loads_everything_and_later_ones_an_overlap(self, desk, yahoo):
        yahoo.serve("^GSPC", sp500())
        desk.configure(["^GSPC"])

        desk.run("2008-08-14")
        desk.run("2008-08-15")

        first, second = (request.start for request in yahoo.downloads())
        assert first.year <= 1927
        assert "2008-07-01" < str(second) < "2008-08-01"
        assert list(desk.stored().index) == list(sp500()[:"2008-08-15"].index)

    def test_one_market_failing_does_not_stop_another(self, desk, yahoo):
        yahoo.serve("^GSPC", sp500())
        desk.configure(["NOSUCH", {"symbol": "GONE", "file": "gone.csv"}, "^GSPC"])

        result = desk.run("2008-09-15")

        assert result.status == 1
        assert "NOSUCH failed" in result.err
        assert "gone.csv" in result.err
        assert [alert.symbol for alert in desk.alerts()] == ["^GSPC"]

    def test_an_empty_download_is_a_failure(self, desk, yahoo):
        yahoo.serve("^GSPC", sp500())
        yahoo.fail("^GSPC", EMPTY)
        desk.configure(["^GSPC"])

        assert desk.run("2008-09-12").status == 1

    def test_a_day_with_empty_prices_is_judged_when_they_arrive(self, desk, yahoo):
        unpublished = sp500()[:"2008-09-15"]
        unpublished.iloc[-1] = float("nan")
        yahoo.serve("^GSPC", unpublished)
        desk.configure(["^GSPC"])

        assert "late" in desk.run("2008-09-15").out
        assert desk.alerts() == []
        yahoo.serve("^GSPC", sp500())
        desk.run("2008-09-15")
        assert len(desk.alerts("shock")) == 1

    def test_too_little_history_says_how_much_is_needed(self, desk):
        desk.save(sp500()[:10])
        desk.configure()

        result = desk.run("2006-01-17")

        assert result.status == 1
        assert re.search(r"has 10 usable days and needs \d+", result.err)


@pytest.mark.usefixtures("undrawn")
class TestWhichDaysAreJudged:
    @pytest.fixture(autouse=True)
    def _prices(self, desk):
        desk.save(sp500())
        desk.configure()

    def test_a_first_run_alerts_on_its_latest_day_only(self, desk):
        desk.run("2008-09-29")

        assert [str(alert.day) for alert in desk.alerts()] == ["2008-09-29"]

    def test_a_first_run_in_a_crisis_records_it_without_an_alert(self, desk):
        assert "crisis" in desk.run("2008-11-03").out
        desk.run("2008-11-04")

        assert desk.alerts() == []

    def test_missed_days_come_in_one_message(self, desk):
        desk.run("2008-09-12")
        desk.run("2008-10-01")

        assert {"2008-09-15", "2008-09-29"} <= {str(alert.day) for alert in desk.alerts("shock")}
        assert len(desk.emails()) == 1

    def test_a_date_already_passed_is_refused(self, desk):
        desk.run("2008-09-12")

        result = desk.run("2008-09-11")

        assert result.status == 2
        assert "2008-09-12" in result.err

    def test_a_dry_run_shows_the_email_and_leaves_no_trace(self, desk):
        before = set(desk.folder.rglob("*"))

        result = desk.run("2008-09-15", "--dry-run")

        assert re.search(LEHMAN_SUBJECT, result.out)
        assert set(desk.folder.rglob("*")) == before

    def test_a_dry_run_does_not_use_up_the_alert(self, desk):
        desk.run("2008-09-12")
        before = desk.database.read_bytes()

        desk.run("2008-09-15", "--dry-run")
        assert desk.database.read_bytes() == before
        desk.run("2008-09-15")
        assert len(desk.emails()) == 1

    def test_entering_and_leaving_crisis_each_alert_once(self, desk):
        desk.configure(["sample:sp500"])

        for day in pd.date_range("2008-08-15", "2009-12-31", freq="25D"):
            desk.run(day.date())

        regime = volmon.forecast("sample:sp500").analysis.regime["regime"]["2008-08-15":"2009"]
        changes = regime.index[(regime == "crisis").astype(int).diff().abs() == 1]
        assert [alert.phase for alert in desk.alerts("regime")] == ["new", "over"]
        assert [alert.day for alert in desk.alerts("regime")] == list(changes.date)

    def test_the_red_zone_alerts_on_the_tenth_breach_and_yellow_never(self, desk):
        desk.configure(["sample:sp500"], model={"name": "normal", "discount": 1})
        table = volmon.analyze("sample:sp500", "normal", discount=1)
        breaches = (-table["log_return"] > table["value_at_risk_99"]).rolling(250).sum()["2007":]

        for day in pd.date_range("2007-01-03", "2008-11-30", freq="25D"):
            desk.run(day.date())

        assert desk.alerts("health")[0].day == breaches.index[breaches >= 10][0].date()

    def test_changing_the_model_is_no_change_in_the_market(self, desk):
        desk.run("2008-04-15")
        desk.configure(model={"name": "normal", "discount": 1})

        assert "red" in desk.run("2008-04-16").out
        assert desk.alerts("regime") == desk.alerts("health") == []

    def test_a_wider_budget_does_not_raise_old_days(self, desk):
        desk.run("2008-08-15")
        desk.configure(alerts={"shocks_per_year": 50})

        desk.run("2008-08-15")

        assert desk.alerts() == []


@pytest.mark.usefixtures("undrawn")
def test_an_exposure_puts_risk_in_money(desk):
    desk.configure([{"symbol": "sample:sp500", "exposure": 2_000_000}])
    desk.run("2008-09-15")

    (market,) = desk.volmon("status", "--json", "--as-of", "2008-09-15").json["markets"]

    money = market["next_day"]["value_at_risk_99_money"]
    assert 80_000 < money < 160_000
    assert f"({money:,.0f})" in words_of(desk.emails()[0])
    assert market["ten_days"]["value_at_risk_99_money"] > 2 * money


@pytest.mark.usefixtures("undrawn")
class TestAcrossMarkets:
    @pytest.fixture(autouse=True)
    def _three_markets(self, desk):
        files = {"^GSPC": "sp500", "^FTSE": "ftse100", "^N225": "nikkei225"}
        for name in files.values():
            desk.save(shared_bars(name)["2003":"2008"], f"{name}.csv")
        markets = [{"symbol": symbol, "file": f"{name}.csv"} for symbol, name in files.items()]
        desk.configure(markets, lead="^GSPC")

    def test_lehman_is_one_episode_and_tokyo_is_expected_to_fall(self, desk):
        desk.run("2008-09-15")
        desk.run("2008-09-16")

        first, second = desk.emails()
        assert "S&P 500 −4.7%" in first["Subject"]
        assert "FTSE 100 −3.9%" in first["Subject"]
        assert re.search(r"Tokyo.* expected to fall.*implied move −[2-4]\.\d%", words_of(first))
        assert not re.search("large move|fund|portfolio|position", words_of(first))
        assert second["In-Reply-To"] == first["Message-ID"]
        assert "Also fell on 2008-09-15: FTSE 100 −3.9%." in words_of(first)
        assert "Yet to trade on this news: Nikkei 225." in words_of(first)
        assert "follows" not in words_of(second)
        assert "One episode since 2008-09-15, with shocks in 3 of 3 markets" in words_of(second)
        assert "2008-09-15" not in desk.stored("^N225").index

    def test_without_the_lead_each_market_says_so_and_what_was_sent_stands(self, desk):
        desk.save(shared_bars("sp500")["2003":"2008-08-29"], "sp500.csv")
        desk.run("2008-09-15")
        sent = desk.alerts("shock")

        assert "FTSE 100, Nikkei 225: the forecast uses its own history alone" in words_of(
            desk.emails()[0]
        )

        desk.save(shared_bars("sp500")["2003":"2008"], "sp500.csv")
        desk.run("2008-09-15")
        london = desk.volmon("status", "--json").json["markets"][1]
        assert london["next_day"]["value_at_risk_99"] != sent[0].figures["value_at_risk_99"]
        assert desk.alerts("shock")[0] == sent[0]


def test_a_hostile_name_stays_text_everywhere(desk, mail):
    name = "=<script>alert(1)</script>\nBcc: spy@example.com =?utf-8?q?a=0Ab?= [bold]$x^$"
    desk.save(sp500())
    desk.configure(
        [{"symbol": "../../escape", "name": name, "file": "prices.csv"}],
        alerts={"email": mail.settings()},
    )

    result = desk.run("2008-09-15")

    assert result.status == 0
    (email,) = mail.received
    assert mail.recipients == [["desk@example.com"]]
    assert email["Bcc"] is None
    assert "</script> Bcc: spy@example.com" in email["Subject"]
    assert "<script>" not in email.get_body(("html",)).get_content()
    written = [path for path in (desk.folder / "output").rglob("*") if "escape" in path.name]
    assert {path.parent.name for path in written} >= {"charts", "data", "markets"}
    for page in (desk.folder / "output").rglob("*.html"):
        assert "<script>alert" not in page.read_text()


def test_a_sample_in_capitals_is_not_asked_of_yahoo(desk, yahoo):
    desk.configure(["Sample:SP500"])

    result = desk.run("2008-09-15", "--dry-run")

    assert (result.status, yahoo.requests) == (0, [])
    assert "Shock: S&P 500" in result.out
