"""What the pages say, and what they must not."""

import json
import math
import re
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest
from markupsafe import Markup

from tests.support.prices import ending_in, random_bars
from tests.support.views import MADE_AT, monitor_view
from volmon.alerts.alert import (
    FILE_CHANNEL,
    Alert,
    AlertKind,
    AlertRecord,
    Delivery,
    Phase,
    Severity,
    Status,
)
from volmon.limits.settings import LimitSettings
from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind
from volmon.prices.feed import FeedState, FeedStatus
from volmon.prices.ledger.holds import Cause, Hold
from volmon.prices.ledger.provenance import Provenance
from volmon.report.dashboard.site import write_dashboard
from volmon.report.wording.holds import explain
from volmon.report.wording.shocks import describe_move
from volmon.sources.samples import read_sample

A, B = Market("A", "Alpha"), Market("B", "Beta index")
BARS = random_bars(301, seed=1)
LAST_DAY = BARS.index[-1].date()


class Site:
    def __init__(self, folder):
        self.folder = folder

    def html(self, name="index"):
        path = "index.html" if name == "index" else f"markets/{name}.html"
        page = (self.folder / path).read_text(encoding="utf-8")
        return re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)

    def words(self, name="index"):
        """Without the glossary."""
        page = self.html(name).partition('id="terms"')[0]
        return Markup(re.sub(r"<(?!/?(span|b|time)\b)", " <", page)).striptags()

    def heat(self, name):
        """By day: the look and the words of one market's cells."""
        page = self.html()
        row = page.partition(f'{name}</a><div class="cells">')[2].partition("</div>")[0]
        days = re.findall(r'<time datetime="([\d-]+)">', page)
        return dict(zip(days, re.findall(r'<i(?: class="(.*?)")?>(.*?)</i>', row), strict=True))


@pytest.fixture
def site_of(tmp_path_factory, pictures):
    def write(bars, alerts=(), **options):
        view = monitor_view(bars, **options) if isinstance(bars, dict) else bars
        folder = tmp_path_factory.mktemp("site")
        write_dashboard(view, alerts, folder)
        return Site(folder)

    return write


def test_each_row_says_what_state_its_figures_are_in(lehman_site):
    words = Site(lehman_site).words()

    assert "S&P 500 ^GSPC · lead 2008-09-15 fresh −4.7% shock VaR breach" in words
    assert re.search(r"2008-09-12 holiday \+0.1% implied [a-z ]+ −\d", words)
    assert "2008-09-10 late" in words
    assert "failing No figures: the reply was <html>" in words
    assert "The implied move since then is" in Site(lehman_site).words("LATE")
    assert re.search("Missing day .* 2008-09-03 2008-09-02", Site(lehman_site).words("LATE"))


def test_a_market_page_tells_its_move_in_the_words_of_the_email(lehman_site, lehman_view):
    analysis = lehman_view["^GSPC"].analysis

    words = Site(lehman_site).words("_GSPC")

    assert describe_move(analysis, analysis.shocks[-1]) in words
    assert "breach −4.71%" in words
    assert "beta" not in Site(lehman_site).words("CLOSED")


def test_only_a_calendar_can_call_a_day_closed(lehman_site):
    site = Site(lehman_site)
    listed, late, unlisted = map(site.heat, ("S&amp;P 500", "Late index", "Closed index"))

    assert listed["2008-09-01"] == ("closed", "closed")
    assert listed["2008-09-12"] == ("", "+0.21%")
    assert late["2008-09-03"] == late["2008-09-12"] == ("missing", "no price")
    assert unlisted["2008-09-01"] == ("missing", "no price, reason unknown")


def test_without_a_calendar_a_missing_price_is_never_a_holiday(site_of):
    feed = FeedStatus(FeedState.NO_PRICE, "no price since then")

    site = site_of({A: BARS, B: BARS[:-2]}, feeds={"B": feed})

    assert "No price, reason unknown: Beta index." in site.words()
    assert site.heat("Beta index")[str(LAST_DAY)] == ("missing", "no price, reason unknown")
    assert not re.search(r"holiday|closed(?! at)", site.words() + site.words("B"), re.IGNORECASE)


def test_a_calendar_that_has_run_out_is_shown(site_of):
    feed = FeedStatus(FeedState.FRESH, calendar_note="the XSHG calendar ran out")

    site = site_of({A: BARS}, feeds={"A": feed})

    assert "Alpha: the XSHG calendar ran out." in site.words()
    assert "the XSHG calendar ran out" in site.words("A")


def test_a_shock_within_the_day_shows_the_move_that_made_it(site_of):
    site = site_of({A: read_sample("sample:sp500")["2009":"2010-05-06"]})

    assert re.search("−3.2% (extreme|shock) low −8.6%", site.words())
    assert "Shock on 2010-05-06: Alpha −8.6% intraday" in site.words()


def test_a_dead_feeds_old_shock_is_not_headlined(site_of):
    late = {"B": FeedStatus(FeedState.LATE, "no price")}
    bars = {A: BARS, B: ending_in(0.9, BARS[:-9])}

    assert f"Shock on {BARS.index[-10].date()}: Beta index" in site_of(bars).words()
    words = site_of(bars, feeds=late).words()
    assert "Shock on" not in words
    assert "No shock at the last close of any market that could be judged" in words


def test_a_move_over_several_days_says_so(site_of):
    bars = read_sample("sample:sp500")["2007-06":"2008-09-15"].drop(["2008-09-11", "2008-09-12"])

    site = site_of({replace(A, calendar="XNYS"): bars, B: bars})

    assert "−3.2% over 3 trading days" in site.words()
    assert "−3.2% since 2008-09-10" in site.words()
    assert "Return to 2008-09-15 −3.19% over 3 trading days" in site.words("A")
    assert site.heat("Alpha")["2008-09-15"][1].startswith("−3.19% over 3 trading days")


def test_a_short_history_claims_no_year_no_drift_and_no_calm(site_of):
    bars = BARS[:30].copy()
    bars.iloc[10:] *= 0.88 * bars["close"].iloc[9] / bars["close"].iloc[10]

    site = site_of({A: bars})

    assert "only 30 days" in site.words()
    first_week = re.search(r'<svg[^>]*><path d="M(\d+)', site.html())[1]
    assert int(first_week) >= 50  # of 52
    assert "Drift Too few days" in site.words("A")
    assert f"not judged. Their largest move was −12.0%, on {bars.index[10].date()}" in site.words(
        "A"
    )


def test_what_if_gives_the_loss_in_money_and_the_new_value_at_risk(site_of):
    view = monitor_view({A: BARS}, exposures={"A": -2_000_000})
    case = view["A"].outlook.what_ifs[-1]

    words = site_of(view).words("A")

    rise = math.expm1(case.value_at_risk_99)
    assert f"+10% −200,000 {case.annualized_volatility:.1%} {rise:.1%} ({2e6 * rise:,.0f})" in words
    assert "on a short position of 2,000,000" in words


def test_a_rate_is_in_basis_points_and_a_volatility_index_shows_its_level(site_of):
    rate = (BARS - BARS["close"].iloc[-1]) / 20 - 0.25
    rate.iloc[-2] = -0.3
    index = BARS / BARS["close"].iloc[-1] * 31.7
    bars = {
        replace(A, kind=SeriesKind.RATE): rate,
        replace(B, kind=SeriesKind.VOLATILITY_INDEX): index,
    }

    site = site_of(bars, exposures={"A": 8500})

    assert f"loses on a rise {LAST_DAY} fresh +5.0 bp to −0.25%" in site.words()
    assert re.search(r"\d% to 31.70", site.words())
    assert f"Change on {LAST_DAY} +5.00 bp" in site.words("A")
    assert (site.folder / "data/A.csv").read_text().startswith("date,close,change,")


def test_a_fall_through_zero_tops_the_overview_with_its_true_size(site_of):
    oil = BARS.copy()
    oil.iloc[-1] = [factor * oil["close"].iloc[-2] for factor in (1, 1, -2.2, -2)]

    site = site_of({A: ending_in(0.9, BARS), B: oil})

    assert (
        f"Shock on {LAST_DAY}: Beta index −300% (extreme), Alpha −10.0% (extreme)." in site.words()
    )
    assert "−300%" in site.words()
    assert "fell through zero" in site.words("B")
    assert f"Rarity at the time {LAST_DAY} Data note" in site.words("B")
    assert site.heat("Beta index")[str(LAST_DAY)] == ("fall3 shock", "−300%, extreme")


def test_a_doubtful_close_passes_neither_for_calm_nor_for_a_crash(site_of):
    typo = BARS.copy()
    typo.iloc[-1, typo.columns.get_loc("close")] *= 0.4

    site = site_of({A: BARS, B: typo})

    assert "Last close not judged: Beta index." in site.words()
    assert "Shock on" not in site.words()
    assert f"Return on {LAST_DAY} doubtful" in site.words("B")


def test_a_close_known_to_be_false_is_no_shock_but_its_forecasts_stay_as_issued(site_of):
    bars, day = BARS.copy(), str(BARS.index[-3].date())
    bars.iloc[-3] *= 0.85
    then, now = site_of({A: bars[:-2]}), site_of({A: bars})

    def row_and_marks(site):
        page = (site.folder / "markets/A.html").read_text(encoding="utf-8")
        chart = json.loads(re.search('application/json">(.*?)</script>', page)[1])
        table = pd.read_csv(site.folder / "data/A.csv", index_col="date", keep_default_na=False)
        return table.loc[day], [mark["size"] for mark in chart["panels"][0]["marks"]]

    (issued, marks_then), (shown, marks_now) = row_and_marks(then), row_and_marks(now)

    assert (issued["shock"], shown["shock"]) == ("extreme", "")
    assert "this close is false" in shown["data_note"]
    verdicts = ["shock", "shock_rarity_days", "data_note"]
    assert shown.drop(verdicts).equals(issued.drop(verdicts))
    assert marks_now == marks_then[1:]
    assert now.heat("Alpha")[day] == ("missing", "false close, not judged")
    assert re.search(f"{day} [\\d.]+ false close", now.words("A"))
    assert marks_then[0] not in now.words("A")


def test_markets_of_one_severity_are_ordered_by_their_loss(site_of):
    changes = {"flat": 1.001, "crash": 0.88, "dip": 0.995, "worse": 0.83, "short": 1.01}

    site = site_of(
        {Market(name, name): ending_in(change, BARS) for name, change in changes.items()},
        exposures={"short": -1},
    )

    links = re.findall(r'href="markets/([a-z]+)', site.html())
    assert links[:5] == ["worse", "crash", "short", "dip", "flat"]


def test_a_market_says_when_its_forecast_lacks_the_lead(site_of):
    failing = {"A": FeedStatus(FeedState.FAILING, "no reply")}

    without = site_of({A: None, B: BARS}, lead="A", feeds=failing)
    led = site_of({A: random_bars(301, seed=2), B: BARS}, lead="A")

    for page in ("index", "B"):
        assert "own history only" in without.words(page)
        assert "own history only" not in led.words(page)


def test_a_closed_market_says_when_a_later_close_of_the_lead_is_in_its_forecast(site_of):
    view = monitor_view({A: random_bars(301, seed=2), B: BARS[:-1]}, lead="A")
    closed = replace(view["B"], feed=FeedStatus(FeedState.HOLIDAY, "closed"))
    later = replace(closed, analysis=replace(closed.analysis, lead_day=LAST_DAY))

    words, later_words = (
        site_of(replace(view, markets=(view["A"], one))).words("B") for one in (closed, later)
    )

    assert f"those of {closed.analysis.last_day}." in words
    assert f"rescaled by Alpha's close of {LAST_DAY}." in later_words


def test_a_view_of_a_past_date_says_so_and_never_goes_stale(site_of):
    site = site_of({A: BARS}, as_of=date(2002, 2, 22))

    for page in ("index", "A"):
        assert "A view of 2002-02-22" in site.words(page)
        assert 'id="stale"' not in site.html(page)


def test_the_log_is_newest_first_and_folds_only_what_is_old_and_settled(site_of):
    def record(message, rank, days_ago, status=Status.SENT):
        day = LAST_DAY - timedelta(days_ago)
        alert = Alert(AlertKind.SHOCK, "A", day, Severity.SHOCK, Phase.NEW, f"{message} {rank}")
        return AlertRecord(alert, MADE_AT, status, "", message)

    newest_first = [
        *(record("notice", rank, 0) for rank in range(12, 0, -1)),
        record("today", 1, 0),
        record("old", 1, 5),
        record("unsent", 1, 9, Status.FAILED),
    ]

    shown, _, folded = site_of({A: BARS}, newest_first).words().partition("1 earlier alert")

    headlines = re.findall(r"(?:notice|today|old|unsent) \d+", shown)
    assert headlines == [*(f"notice {rank}" for rank in range(1, 13)), "today 1", "unsent 1"]
    assert "old 1" in folded


def test_a_fallbacks_price_and_a_hold_are_named_with_their_sources(site_of):
    view = monitor_view({A: BARS, B: BARS})
    standing_in = Provenance("Yahoo", "fred.example", frozenset([LAST_DAY]), LAST_DAY)
    stray = Provenance("b.csv", hold=Hold(Cause.STRAY, LAST_DAY, LAST_DAY, 1, stops=False))
    markets = replace(view["A"], provenance=standing_in), replace(view["B"], provenance=stray)

    site = site_of(replace(view, markets=markets))

    assert "Latest price from the fallback: Alpha. Some prices held: Beta index." in site.words()
    assert "the latest price is from fred.example, not Yahoo" in site.words("A")
    assert "Prices are from Yahoo, and on 1 day from fred.example." in site.words("A")
    assert explain(stray.hold, "b.csv", "B") in site.words("B")


def test_a_limit_shows_its_use_and_one_that_cannot_be_judged_never_reads_as_met(site_of):
    late = {"B": FeedStatus(FeedState.LATE, "no price since then")}
    view = monitor_view({A: ending_in(0.98, BARS), B: BARS[:-9]}, feeds=late)
    limit = LimitSettings.of(**{"for": "all", "loss_above": "1.6%"})

    site = site_of(replace(view, limit_settings=(limit,)))

    assert "Limit broken: Alpha (day's loss, 125% used)." in site.words()
    assert "Limit not judged: Beta index (day's loss)." in site.words()
    assert "Alpha day's loss broken 2.0% 1.6% 125%" in site.words()
    assert "day's loss broken 2.0% 1.6% 125%" in site.words("A")
    assert re.search("day's loss cannot be judged .*no price since then", site.words("B"))


def test_a_limit_near_its_line_is_headlined(site_of):
    view = monitor_view({A: ending_in(0.982, BARS)})
    limit = LimitSettings.of(**{"for": "all", "loss_above": "2%", "warn_at": "80%"})

    words = site_of(replace(view, limit_settings=(limit,))).words()

    assert "Near a limit: Alpha (day's loss, 90% used)." in words


@pytest.mark.parametrize(
    ("copy", "email", "fates", "is_undelivered"),
    [
        (Status.SENT, None, "saved as a file only", False),
        (Status.SENT, {"status": Status.PENDING}, "pending email Open the email", True),
        (Status.SENT, {"status": Status.FAILED}, "failed email Open the email", True),
        (Status.SENT, {"status": Status.FAILED, "is_dismissed": True}, "dismissed email", False),
        (Status.PENDING, None, "pending .eml copy", True),
    ],
)
def test_a_message_that_reached_nobody_is_never_sent(site_of, copy, email, fates, is_undelivered):
    alert = Alert(AlertKind.SHOCK, "A", LAST_DAY, Severity.SHOCK, Phase.NEW, "A fall")
    deliveries = [Delivery("id", FILE_CHANNEL, status=copy)]
    deliveries += [Delivery("id", "email", **email)] if email else []
    record = AlertRecord(alert, MADE_AT, deliveries[-1].status, "", "id", tuple(deliveries))

    words = site_of({A: BARS[:40]}, [record]).words()

    assert f"A fall {fates}" in words
    assert not re.search(r"\bsent\b", words)
    assert ("Not delivered: 1 alert" in words) == is_undelivered
    assert ("Open the email" in words) == (copy is Status.SENT)


def test_an_awaited_close_is_no_banner(site_of):
    view = monitor_view({A: BARS})
    analysis = view["A"].analysis
    awaiting = replace(analysis, moves=replace(analysis.moves, awaited=LAST_DAY + timedelta(1)))

    site = site_of(replace(view, markets=(replace(view["A"], analysis=awaiting),)))

    assert "is awaited" in site.words("A")
    assert 'class="notice' not in site.html("A").partition("<main>")[2]


def test_a_position_is_shown_through_past_crises(site_of):
    bars = read_sample("sample:sp500")["2007":"2009-06"]
    worst = 1e6 * bars["close"].pct_change()["2008-10-15"]

    site = site_of({A: bars, B: bars}, exposures={"A": 1e6})

    assert re.search(f"Lehman acute phase [^A-Z]* −{-worst:,.0f} 2008-10-15", site.words("A"))
    assert "Stressed one-day 99% VaR" in site.words("A")
    assert "Stress" not in site.words("B")


@pytest.mark.usefixtures("pictures")
def test_the_log_follows_each_recipient_through_a_retry(desk, mail):
    desk.save(read_sample("sample:sp500").loc["2007":"2008"])
    desk.configure(alerts={"email": mail.settings(to=["desk@example.com", "boss@example.com"])})
    mail.refusals["boss@example.com"] = "550 no such user"
    site = Site(desk.folder / "output")

    desk.run("2008-09-15")
    assert re.search(r"sent email to desk@example.com, \d.* UTC", site.words())
    assert re.search("failed email to boss@example.com, .*no such user", site.words())

    mail.refusals.clear()
    desk.volmon("alerts", "retry")
    for page in ("index", "_GSPC"):
        assert "sent email to boss@example.com" in site.words(page)
        assert "failed" not in site.words(page)
