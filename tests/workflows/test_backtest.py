import json
from dataclasses import replace
from datetime import date

import joblib
import numpy as np
import pandas as pd
import pytest

from tests.support.prices import random_bars
from tests.support.views import monitor_view
from volmon.alerts.alert import Told
from volmon.alerts.judged import Judged
from volmon.alerts.untold import untold_facts
from volmon.analysis.daily import analyze_market
from volmon.errors import InputError
from volmon.prices.checks.check import check_bars
from volmon.report.backtest.export import json_pieces
from volmon.report.backtest.page import report_html
from volmon.report.backtest.wording import TITLES
from volmon.sources.options import ReadOptions
from volmon.sources.samples import read_sample
from volmon.workflows.backtesting.request import backtest
from volmon.workflows.loading import load_series


@pytest.fixture(autouse=True)
def one_process():
    """Starting workers would take longer than these small series do."""
    with joblib.parallel_config(backend="sequential"):
        yield


@pytest.fixture(scope="module")
def lehman():
    return backtest("sample:sp500", crisis="lehman")


@pytest.fixture(scope="module")
def live():
    loaded = load_series("sample:sp500", ReadOptions())
    return loaded.market, analyze_market(loaded.checked)


def test_a_crisis_scores_the_live_forecasts_of_its_days_beside_every_peer(lehman, live):
    rows = live[1].table["2008-09-02":"2008-12-31"]

    (market,) = lehman.markets

    assert set(market.models) == set(TITLES) - {"adaptive", "dcc"}
    assert {model.value_at_risk_99.forecasts for model in market.models.values()} == {len(rows)}
    assert market.volmon.log_score == pytest.approx(rows["log_score"].mean())
    assert market.advantage_over("gjr").mean == pytest.approx(
        market.volmon.log_score - market.models["gjr"].log_score
    )
    assert market.models["gjr"].fits == 2  # one refit falls inside the window


def test_a_crisis_record_gives_the_live_alerts_and_the_worst_day(lehman, live):
    rows = live[1].table["2008-09-02":"2008-12-31"]
    (subject,) = monitor_view({live[0]: read_sample("sample:sp500")}).markets
    facts = untold_facts(subject, subject.analysis, Judged.starting(date(2008, 8, 29)), Told([]))
    alert_days = {fact.day for fact in facts if fact.day <= rows.index[-1].date()}

    (crisis,) = lehman.markets[0].crises

    assert (crisis.emails, crisis.first_alert) == (len(alert_days), min(alert_days))
    assert str(crisis.first_alert) in crisis.first_alert_headline
    assert crisis.peak_volatility == rows["annualized_volatility"].max()
    assert crisis.worst_loss.day == date(2008, 10, 15)
    assert crisis.worst_against_value_at_risk.day == date(2008, 9, 29)
    assert "Lehman bankruptcy" in lehman.markets[0].detection.rules["volmon"].caught


def test_a_short_window_says_so_in_place_of_its_tests(lehman):
    (market,) = lehman.as_dict()["markets"]

    assert market["models"]["volmon"]["value_at_risk_99"]["kupiec_p"] is None
    assert market["models"]["volmon"]["expected_shortfall_975"] is None
    assert any("too short" in note for note in market["notes"])
    assert market["ten_day"]["simulated"]["forecasts"] == 8


def test_later_prices_change_no_figure_of_an_earlier_window():
    bars = random_bars(900)
    window = {"start": "2002-06-03", "end": "2003-06-02", "quick": True}

    whole, cut = (backtest(one, **window).markets[0] for one in (bars, bars[:"2003-06-02"]))

    assert whole.volmon.log_score == pytest.approx(cut.volmon.log_score, rel=1e-12)
    assert whole.volmon.value_at_risk_99 == cut.volmon.value_at_risk_99
    assert whole.detection == cut.detection
    assert whole.data_sha256 != cut.data_sha256


def test_history_from_is_the_same_as_a_file_that_starts_there():
    bars = random_bars(900)

    dropped = backtest(bars, history_from="2002-01-01", quick=True)

    assert dropped.as_dict()["markets"] == backtest(bars["2002":], quick=True).as_dict()["markets"]


def test_ten_day_windows_do_not_overlap_and_start_from_the_evening_before(lehman, live):
    rows = live[1].table["2008-09-02":].iloc[:80]
    losses = -rows["log_return"].to_numpy().reshape(8, 10).sum(axis=1)
    limits = np.sqrt(10) * rows["value_at_risk_99"].to_numpy()[::10]

    scaled = lehman.markets[0].ten_day.square_root_of_time

    assert (scaled.forecasts, scaled.breaches) == (8, (losses > limits).sum())


def test_a_gap_that_may_be_chance_is_called_level(lehman):
    bars = {name: read_sample(f"sample:{name}")["2006":"2008"] for name in ("sp500", "nasdaq")}
    several = backtest(bars, crisis="lehman")

    assert not any(m.advantage_over(m.best_peer).significant for m in several.markets)
    assert f"volmon was level with {TITLES[lehman.markets[0].best_peer]}" in lehman.verdict
    assert several.verdict.startswith("By log score, volmon was level with the best peer on both")
    assert "beat" not in lehman.verdict.splitlines()[0] + several.verdict.splitlines()[0]


def test_a_crisis_verdict_gives_the_worst_loss_against_value_at_risk(lehman):
    assert "The worst loss against VaR was −8.8% on 2008-09-29, at 1.6 × VaR." in lehman.verdict


def test_the_page_explains_a_miss_that_lies_on_the_threshold(lehman):
    (market,) = lehman.markets
    rules = dict(market.detection.rules)
    rules["fixed_percentage"] = replace(
        rules["fixed_percentage"], threshold=1 - 1192.70 / 1251.70, missed=("Lehman bankruptcy",)
    )
    market = replace(market, detection=replace(market.detection, rules=rules))

    page = report_html(replace(lehman, markets=(market,)))

    assert "beyond ±4.71%" in page
    assert page.count("at the threshold, not beyond it") == 1


def test_the_verdict_says_when_volmon_loses():
    bars = read_sample("sample:sp500")[:"2005"]

    result = backtest(bars, model="normal", discount=0.7, quick=True)

    assert "volmon lost" in result.verdict.splitlines()[0]
    assert "is statistically significant" in result.verdict
    assert result.summary["lead"].iloc[0] < 0


def test_the_verdict_names_the_markets_where_volmon_loses_or_understates_risk():
    steady, jumpy = random_bars(700)["close"], read_sample("sample:nasdaq")["2006":"2008"]

    verdict = backtest(
        {"steady": steady, "jumpy": jumpy}, model="normal", discount=1, quick=True
    ).verdict

    assert "beat the best peer on 1 of 2 markets" in verdict
    assert "volmon lost on jumpy, significantly." in verdict
    assert "risk was understated, on jumpy." in verdict
    assert "Expected shortfall fails its test on jumpy:" in verdict
    assert "Basel red zone on jumpy." in verdict


def test_a_short_history_is_scored_against_the_peers_that_need_no_sample():
    result = backtest(random_bars(70))

    (market,) = result.markets
    assert set(market.models) == {"volmon", "riskmetrics", "normal", "laplace"}
    assert market.basel is None
    assert "too few days to say" in result.verdict


def test_closes_alone_leave_out_the_peer_that_needs_a_range():
    (market,) = backtest(random_bars(320)["close"], start="2002-01-01").markets

    assert "tarch" in market.models
    assert "range_tarch" not in market.models


def test_a_market_of_unknown_region_is_scored_on_no_event_until_given_one():
    bars = read_sample("sample:sp500")["2006":"2008"]

    unknown, named = backtest({"mine": bars, "sp500": bars}, quick=True).markets
    (given,) = backtest(bars, region="US", quick=True).markets

    assert unknown.detection.events == ()
    assert any("--region" in note for note in unknown.notes)
    assert "Lehman bankruptcy" in [event.name for event in named.detection.events]
    assert given.detection == named.detection


def test_a_bad_file_in_a_folder_is_reported_and_the_rest_finish(tmp_path):
    random_bars(300).to_csv(tmp_path / "good.csv")
    (tmp_path / "notes.csv").write_text("who,what\nme,lunch\n")

    result = backtest(tmp_path, quick=True)

    assert list(result.summary.index) == ["good"]
    assert [failure.source for failure in result.failures] == [str(tmp_path / "notes.csv")]


def test_a_long_list_keeps_every_figure_but_charts_only_a_few(monkeypatch):
    monkeypatch.setattr("volmon.workflows.backtesting.run._MOST_DETAILED", 3)

    result = backtest({name: random_bars(70, ord(name)) for name in "abcd"}, quick=True)

    assert list(result.summary.index) == list("abcd")
    assert list(result.details) == list("abc")
    assert result.across is None


def test_series_that_share_a_name_stay_apart():
    result = backtest([random_bars(300, seed) for seed in (1, 2)], quick=True)

    assert list(result.summary.index) == list(result.details) == ["series 1", "series 2"]


def test_a_lead_informs_the_others_but_not_itself():
    bars = {name: read_sample(f"sample:{name}")[:"2002"] for name in ("sp500", "nasdaq")}
    lead = analyze_market(check_bars(bars["sp500"]))
    informed = analyze_market(check_bars(bars["nasdaq"]), lead=lead)

    result = backtest(bars, lead="sp500", quick=True)

    scored = slice(pd.Timestamp(result.markets[0].first_day), None)
    expected = [one.table["log_score"][scored].mean() for one in (lead, informed)]
    assert list(result.summary["log_score"]) == pytest.approx(expected, rel=1e-12)
    assert [gain.symbol for gain in result.across.lead_gains] == ["nasdaq"]


def test_a_config_supplies_markets_model_crises_and_events(tmp_path):
    bars = random_bars(600)
    bars.loc["2002-06-12":] *= 0.9
    bars.to_csv(tmp_path / "fund.csv")
    (tmp_path / "config.yaml").write_text(
        "markets: [{symbol: MINE, name: My fund, file: fund.csv}]\n"
        "model: {name: laplace, discount: 0.97}\n"
        "crises: [{name: ours, start: 2002-06-03, end: 2002-06-28}]\n"
        "events: [{name: The write-down, date: 2002-06-12}]\n"
    )

    figures = backtest(config=tmp_path / "config.yaml", crisis="ours", quick=True).as_dict()

    (market,) = figures["markets"]
    assert (figures["settings"]["model"], figures["settings"]["discount"]) == ("laplace", 0.97)
    assert market["name"] == "My fund"
    assert market["detection"]["rules"]["volmon"]["caught"] == ["The write-down"]
    assert market["crises"][0]["worst_loss"]["day"] == "2002-06-12"


def test_a_price_that_seldom_moves_still_gives_strict_json():
    bars = random_bars(700)
    bars["close"] = np.round(bars["close"] / 8) * 8
    bars["high"], bars["low"] = bars["close"] + 1, bars["close"] - 1

    result = backtest(bars)

    assert json.loads("".join(json_pieces(result)), parse_constant=pytest.fail) == result.as_dict()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"crisis": "lehmann"}, "did you mean lehman"),
        ({"crisis": "covid"}, "no day can be scored in the window"),
        ({"crisis": "lehman", "start": "2008-01-01"}, "sets its own dates"),
        ({"start": "last year"}, "must be a date"),
        ({"history_from": "2030-01-01"}, "no prices from 2030-01-01"),
        ({"region": "mars"}, "no event is listed"),
        ({"lead": "missing.csv"}, "the lead missing.csv"),
        ({"discount": 0.9}, "left out for the adaptive"),
    ],
)
def test_bad_requests_name_their_cause(options, complaint):
    with pytest.raises(InputError, match=complaint):
        backtest(random_bars(100), **options)


def test_a_configured_symbol_comes_from_yahoo_even_beside_a_file_of_that_name(desk, yahoo):
    served = random_bars(100, seed=1)
    yahoo.serve("SPY", served)
    desk.save(random_bars(200, seed=2), "SPY")
    desk.configure(["SPY"])

    result = backtest(config=desk.config_path, quick=True)

    assert result.markets[0].last_day == served.index[-1].date()
