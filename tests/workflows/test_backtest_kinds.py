"""Backtests of shorts, rates, portfolios, odd closes and the whole desk."""

import json
import re
from dataclasses import replace
from datetime import date

import joblib
import numpy as np
import pandas as pd
import pytest
from arch import arch_model

import volmon
from tests.support.books import closes_of, linked_returns
from tests.support.prices import random_bars, shared_bars
from volmon.alerts.budget import rare_days
from volmon.errors import InputError
from volmon.evaluation.coverage import count_breaches
from volmon.evaluation.days import find_days
from volmon.evaluation.dcc import dcc_forecasts
from volmon.evaluation.horizons import HorizonRecord
from volmon.evaluation.plan import BacktestPlan
from volmon.evaluation.scores import Advantage
from volmon.evaluation.tails import Tails
from volmon.report.backtest.export import json_pieces
from volmon.report.backtest.page import report_html
from volmon.report.backtest.wording import DAY_KINDS
from volmon.sources.samples import read_sample
from volmon.workflows.portfolios import load_book


@pytest.fixture(autouse=True)
def one_process():
    with joblib.parallel_config(backend="sequential"):
        yield


@pytest.fixture(scope="module")
def pair():
    bars = {name: read_sample(f"sample:{name}")["2005":"2008"] for name in ("sp500", "nasdaq")}
    with joblib.parallel_config(backend="sequential"):
        return bars, volmon.backtest(bars, quick=True, emails_per_year=2)


def page_of(result):
    """Without its charts, which are slow to draw."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("volmon.report.backtest.page._market_pictures", lambda *_: [])
        return report_html(result)


def test_a_watched_short_is_tested_on_rises_and_so_are_its_peers(tmp_path):
    closes = read_sample("sample:sp500")["2006":"2008"][["close"]]
    closes.to_csv(tmp_path / "prices.csv")
    (tmp_path / "config.yaml").write_text(
        "markets: [{symbol: MINE, file: prices.csv, exposure: -1000}]"
    )

    result = volmon.backtest(config=tmp_path / "config.yaml", quick=True)

    (short,), (inverse,) = result.markets, volmon.backtest(1e6 / closes, quick=True).markets
    table = volmon.analyze(closes)[str(short.first_day) :]
    rises = table.index[table["log_return"] > table["value_at_risk_99_short"]]
    assert [loss.day for loss in short.exceptions] == list(rises.date) != []
    for peer in ("historical", "riskmetrics", "laplace"):
        assert short.models[peer].quantile_loss == pytest.approx(inverse.models[peer].quantile_loss)
    assert short.crises[-1].worst_loss.day == date(2008, 10, 13)
    assert "tested on the upper tail" in result.verdict
    assert result.as_dict()["markets"][0]["tail"] == "upper"


def test_a_rate_through_zero_is_tested_in_basis_points_on_the_tail_that_its_position_loses_on():
    changes = np.random.default_rng(0).standard_t(4, 520) * 0.03
    rate = pd.Series(np.cumsum(changes) - 0.2, pd.bdate_range("2001", periods=520))
    rate -= rate.median()

    plain, bond = (volmon.backtest(rate, kind="rate", quick=True, dv01=it) for it in (None, 50))

    worst = max(bond.as_dict()["markets"][0]["exceptions"], key=lambda each: each["loss"])
    assert worst["change"] == worst["loss"] == pytest.approx(rate.diff()[worst["day"]])
    assert f"{100 * worst['loss']:.2f} bp" in (page := page_of(bond))
    assert f"{5000 * worst['loss']:,.0f}" in page
    assert "tested on falls in the rate" in plain.verdict
    assert plain.markets[0].volmon.log_score == pytest.approx(bond.markets[0].volmon.log_score)


def with_close(day, close):
    bars = random_bars(420, start="2007-07-02", volatility=0.02)
    bars.loc[day, "close"] = close(bars.loc[day, "close"])
    return bars


def test_a_false_close_is_named_and_is_no_loss():
    closes = with_close("2008-10-08", lambda close: 0.75 * close)[["close"]]

    result = volmon.backtest(closes, crisis="lehman", quick=True)

    (market,), day = result.markets, date(2008, 10, 8)
    assert volmon.analyze(closes).loc[str(day), "breach"]
    assert day not in [loss.day for loss in (*market.exceptions, market.crises[0].worst_loss)]
    assert market.crises[0].first_alert != day
    assert "Left out as false" in result.verdict


@pytest.mark.parametrize("last_day", ["2002-10-08", "2003"])
def test_a_doubtful_close_that_would_be_a_breach_is_in_the_verdict(last_day):
    bars = random_bars(600, volatility=0.02)[:last_day]
    bars.loc["2002-10-08":] *= 0.5

    result = volmon.backtest(bars, quick=True)

    assert "doubtful, but a breach if real: 2002-10-08." in result.verdict


def test_oils_negative_close_is_a_breach_for_every_model_and_the_worst_day():
    result = volmon.backtest(
        shared_bars("wti")["2018":"2020"], crisis="covid", quick=True, kind="price"
    )
    day = volmon.backtest(
        shared_bars("wti")["2018":"2020"], start="2020-04-17", end="2020-04-20", quick=True
    )

    assert "The worst day was −306% on 2020-04-20" in result.verdict
    assert "fell through zero, to −37.63" in result.verdict
    assert {model.value_at_risk_99.breaches for model in day.markets[0].models.values()} == {1}
    assert json.loads("".join(json_pieces(result)), parse_constant=pytest.fail)


def test_no_market_is_both_understated_and_too_short_to_confirm(pair):
    short = [
        replace(
            market,
            models={
                **market.models,
                "volmon": replace(market.volmon, value_at_risk_99=count_breaches(breaches, 85)),
            },
        )
        for market, breaches in zip(pair[1].markets, (6, 1), strict=True)
    ]

    verdict = replace(pair[1], markets=tuple(short)).verdict

    assert "risk was understated, on S&P 500." in verdict
    assert "too short to confirm the rate on Nasdaq." in verdict


@pytest.mark.parametrize("kind", ["all", "ordinary", "after_holiday"])
def test_the_verdict_names_a_failed_tail_that_pooling_would_hide(pair, kind):
    sound = count_breaches(20, 2000)
    markets = [
        replace(
            market,
            tails={"all": Tails(sound, sound), kind: Tails(sound, count_breaches(breaches, 2000))},
        )
        for market, breaches in zip(pair[1].markets, (34, 8), strict=True)
    ]

    verdict = replace(pair[1], markets=tuple(markets)).verdict

    assert f"too often: the upper {DAY_KINDS[kind]} (34 of 2,000 on S&P 500)." in verdict
    assert f"too seldom: the upper {DAY_KINDS[kind]} (8 of 2,000 on Nasdaq)." in verdict


def test_only_a_year_of_days_gives_a_yearly_rate(pair):
    bars, years = pair
    months = volmon.backtest(bars, quick=True, crisis="lehman", emails_per_year=2)
    rates = r"shocks a year|\d a year(\)| for each market\))|A&nbsp;year"

    assert re.search(rates, page_of(years))
    assert not re.search(rates, page_of(months))


def test_the_verdict_says_where_the_volatility_ahead_loses_to_gjr(pair):
    def record(days, qlike, p_value):
        return HorizonRecord(days, 100, qlike, 0.4, Advantage(0.4 - qlike, 0.1, p_value))

    first, second = pair[1].markets
    losing = (record(5, 0.3, 0.01), record(21, 0.44, 0.3), record(63, 0.5, 0.01))
    markets = replace(first, term_structure=losing), replace(second, term_structure=losing[:1])

    verdict = replace(pair[1], markets=markets).verdict

    assert "25% lower over 5 days, 10% higher over 21 days and 25% higher over 63 days" in verdict
    assert "volmon lost at 21 and 63 days on S&P 500." in verdict
    assert "The loss is significant at 63 days on S&P 500." in verdict


def test_the_desk_gives_the_days_that_the_monitor_would_mail_at_once(pair):
    bars, result = pair
    desk = result.as_dict()["desk"]
    analyses = [volmon.forecast(each).analysis for each in bars.values()]
    shocks = {str(shock.day) for analysis in analyses for shock in analysis.shocks}

    def judged(days):
        return sorted(day for day in days if day >= desk["first_day"])

    assert desk["days"] == judged(map(str, rare_days(analyses, 2)))
    assert desk["per_market"]["days"] == judged(shocks) != desk["days"]
    assert desk["emails_per_year"] == pytest.approx(len(desk["days"]) / 3, rel=0.01)
    assert ("Lehman bankruptcy" in desk["caught"]) == ("2008-09-15" in desk["days"])
    assert f"mailed at once on {len(desk['days'])} days" in result.verdict


def test_a_long_list_has_the_same_desk_and_the_config_can_ask_for_it(pair, tmp_path, monkeypatch):
    monkeypatch.setattr("volmon.workflows.backtesting.run._MOST_DETAILED", 1)
    monkeypatch.setattr("volmon.workflows.backtesting.run._FEW_DETAILED", 0)
    config = tmp_path / "config.yaml"
    config.write_text("markets: [sample:sp500]\nalerts: {emails_per_year: 2}")

    assert volmon.backtest(pair[0], quick=True, config=config).desk == pair[1].desk


@pytest.fixture
def positions(tmp_path):
    closes = closes_of(linked_returns(500, 2))
    for symbol in closes:
        closes[symbol].rename("close").to_csv(tmp_path / f"{symbol}.csv")
    (tmp_path / "fund.csv").write_text("symbol,value\nA.csv,1000000\nB.csv,-400000\n")
    return tmp_path / "fund.csv"


def test_a_portfolio_is_tested_in_money_on_todays_positions_beside_its_own_peers(positions):
    result = volmon.backtest(portfolio=positions, start="2012-09-01")

    (book,), table = result.markets, volmon.portfolio(positions).table["2012-09-01":]
    fitted = ["dcc", "dated_tarch", "tarch", "gjr"]
    assert list(book.models) == ["volmon", *fitted, "riskmetrics", "historical"]
    assert book.volmon.log_score == pytest.approx(table["log_score"].mean())
    assert result.as_dict()["markets"][0]["crises"][0]["worst_loss"]["pnl"] == table["pnl"].min()
    assert "today's positions throughout" in result.verdict
    assert f"{table['pnl'].min():,.0f}".replace("-", "−") in report_html(result)


def test_a_portfolios_backtest_lists_its_positions_and_every_exception_that_it_counts(positions):
    (book,) = volmon.backtest(portfolio=positions, start="2012-09-01", quick=True).markets

    live = volmon.portfolio(positions)
    assert {p.symbol: p.value for p in book.positions} == {
        p.symbol: p.value for p in live.positions
    }
    in_a_zone = live.table.iloc[-(249 + book.days) :]
    listed = [each.day for each in (*book.earlier_exceptions, *book.exceptions)]
    assert listed == list(in_a_zone.index[in_a_zone["breach"]].date)
    assert len(listed) >= book.basel.most_breaches > len(book.exceptions)
    assert len(book.exceptions_975) == sum(period.exceptions_975 for period in book.periods)


def test_a_configs_portfolios_are_tested_with_its_markets_and_fail_alone(positions):
    config = positions.with_name("config.yaml")
    config.write_text(
        "markets: [A.csv]\nalerts: {emails_per_year: 6}\n"
        "portfolios: [{name: Fund, file: fund.csv}, {name: Broken, file: absent.csv}]"
    )

    result = volmon.backtest(config=config, quick=True)

    alone = volmon.backtest(positions.with_name("A.csv"), quick=True, emails_per_year=6)
    assert list(result.summary.index) == ["Fund", "A"]
    assert [failure.source for failure in result.failures] == ["Broken"]
    assert result.desk == alone.desk


def test_a_portfolio_is_not_scored_on_implied_moves(positions):
    prices = positions.with_name("B.csv")
    pd.read_csv(prices, index_col="date")[:"2012-08-31"].to_csv(prices)

    (book,) = volmon.backtest(portfolio=positions, quick=True).markets

    assert book.last_day == date(2012, 8, 31)
    assert "Days are not scored without a price for B.csv after 2012-08-31." in book.notes


def test_dcc_is_left_out_of_a_large_portfolio_with_a_note(positions, monkeypatch):
    for module in ("evaluation.comparison", "report.backtest.notes"):
        monkeypatch.setattr(f"volmon.{module}.MOST_MARKETS", 1)

    (book,) = volmon.backtest(portfolio=positions, start="2012-11-20").markets

    assert "tarch" in book.models
    assert "dcc" not in book.models
    assert any(note.startswith("DCC is left out") for note in book.notes)


def test_dcc_matches_a_plain_loop_over_archs_fits():
    values = {"sample:sp500": 1e6, "sample:nasdaq": 4e5}
    book = load_book(values, as_of=date(2008, 10, 31), history_from=date(2007, 1, 1))
    days = find_days(book.analysis, BacktestPlan(start=date(2008, 6, 2)))
    closes = pd.DataFrame({symbol: read_sample(symbol)["close"] for symbol in values})
    returns, volatility = closes["2007":"2008-10"].pct_change()[1:], pd.DataFrame()
    for symbol, own in returns.items():
        unit = own[:250].std(ddof=0)
        model = arch_model(own / unit, o=1, power=1.0, dist="skewt")
        fitted = model.fit(last_obs=250, disp="off").params
        volatility[symbol] = unit * model.fix(fitted, last_obs=len(own)).conditional_volatility
    scores, expected = returns / volatility, {}
    scatter = usual = np.corrcoef(scores[:250].T)
    for day, score in scores.iterrows():
        sizes = volatility.loc[day] * list(values.values()) / np.sqrt(scatter.diagonal())
        expected[day] = np.sqrt(sizes @ scatter @ sizes)
        scatter = 0.01 * usual + 0.02 * np.outer(score, score) + 0.97 * scatter

    found = dcc_forecasts(book, days).table["forecast_volatility"]

    assert list(found) == pytest.approx([expected[day] for day in found.index], rel=0.002)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"sources": "sample:sp500", "emails_per_year": 0}, "emails_per_year must be"),
        ({"sources": "sample:sp500", "dv01": 50}, "must be given as --exposure"),
        ({"sources": "sample:sp500", "currency": "EUR"}, "add --portfolio"),
        ({"portfolio": {"sample:sp500": 1}, "lead": "sample:nasdaq"}, "--lead applies to a SOURCE"),
        ({"portfolio": {"sample:sp500": 1}, "emails_per_year": 6}, "--emails-per-year applies"),
        ({"portfolio": "absent.csv"}, "absent.csv"),
        (
            {"portfolio": pd.DataFrame({"symbol": "sample:sp500", "value": [5, -5]})},
            "nothing to test",
        ),
    ],
)
def test_an_option_that_cannot_apply_is_refused(options, complaint):
    with pytest.raises(InputError, match=complaint):
        volmon.backtest(**options)
