"""A watched fund on its page, in its emails and in the export, against the plain loop."""

import html
import json
import re
from datetime import date

import pandas as pd
import pytest
from arch.univariate import backtest
from scipy import stats

from tests.support import world
from tests.support.fund import Fund
from volmon.portfolios.model import RiskModel
from volmon.report.dashboard.issued import breaches_of
from volmon.text import p_value
from volmon.workflows import export

FIRST, FALL, LAST = date(2019, 6, 3), date(2019, 6, 6), date(2019, 6, 11)
BEFORE = [
    ("US", "quantity", 40_000),
    ("TECH", "quantity", 21_000),
    ("GERMAN", "quantity", 17_000),
    ("FUTURE", "future", -200),
    ("USD", "cash", 2e6),
]
AFTER = [("US", "quantity", 30_000), *BEFORE[2:4], ("USD", "cash", 5e6)]
DESKS = {"US": "Core", "TECH": "Core", "GERMAN": "<i>Abroad", "FUTURE": "Hedges", "USD": "Core"}


@pytest.fixture(scope="module")
def fund(tmp_path_factory):
    """It breaches its VaR on one day, and on the last evening sells TECH and some of US."""
    portfolio = {"name": "Fund", "file": "fund.csv", "currency": "USD", "by": "desk"}
    fund = Fund(
        tmp_path_factory.mktemp("fund"),
        FIRST,
        BEFORE,
        portfolios=[portfolio | {"benchmark": "US", "horizon": 20}],
        limits=[{"for": "Fund", "value_at_risk_above": "20%", "horizon": 20}],
        scenarios=[{"name": "Slump", "moves": {"US": "-10%"}}],
        alerts={"digest": "daily"},
    )
    for symbol in ("US", "TECH"):
        closes = fund.closes[symbol]
        closes.update({day: 0.93 * close for day, close in closes.items() if day >= FALL})
    for fund.day, lines in ((FIRST, BEFORE), (LAST, AFTER)):
        fund.held[LAST] = AFTER
        fund.write(lines, desk=[DESKS[symbol] for symbol, _, _ in lines])
        fund.run()
    return fund


@pytest.fixture(scope="module")
def page(fund):
    return next(fund.folder.glob("output/portfolios/*.html")).read_text()


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", markup)).replace("−", "-").split())


def section(page, heading):
    return words(page.partition(f"<h2>{heading}</h2>")[2].partition("<h2")[0])


def worth(fund, line, day):
    return line[2] * world.in_dollars(fund.closes, line[0], day)


def plain_nav(fund, lines, day):
    return sum(worth(fund, line, day) for line in lines if line[1] != "future")


def gain(fund, lines, since, day):
    return world.plain_pnl(lines, fund.closes, since, day)


def test_the_page_leads_with_limits_risk_and_what_changed(page):
    assert re.findall("<h2>(.*?)</h2>", page)[:3] == ["Limits", "Risk", "What changed"]
    assert "TECH sold" in section(page, "What changed")
    assert "US resized" in section(page, "What changed")
    assert re.search(r"UCITS test 20-day VaR [\d.]+% of NAV, within 20%", section(page, "Risk"))
    folded = page.partition("<summary>The model")[2].partition("</details>")[0]
    assert "Drift" in folded
    assert "Weights" in folded


def test_a_breach_is_a_share_of_its_own_days_nav_and_names_what_has_since_been_sold(fund, page):
    eve = date(2019, 6, 5)
    loss, tech = gain(fund, BEFORE, eve, FALL), gain(fund, BEFORE[1:2], eve, FALL)

    shown = section(page, "Breaches and tests")

    assert f"{loss / plain_nav(fund, BEFORE, eve):.2%} {loss:,.0f}" in shown
    assert f"TECH {tech:+,.0f}" in shown
    assert f"By desk: Core {gain(fund, BEFORE[:2], eve, FALL):+,.0f}" in shown
    assert f"7 days 1 0.1 expected {stats.binom.sf(0, 7, 0.01):.3f}" in shown


def test_each_breakdown_has_the_same_totals(fund, page):
    eve = date(2019, 6, 10)
    totals = [words(row) for row in re.findall(r'(?s)<tr class="total">(.*?)</tr>', page)]

    assert re.findall("<th>By (.*?)</th>", page) == ["desk", "currency", "type"]
    assert len(set(totals)) == 1
    assert f" {gain(fund, BEFORE, eve, LAST):+,.0f} " in totals[0]
    assert f" {fund.view.book.value_at_risk_99:,.0f} " in totals[0]
    assert "<i>Abroad" not in page
    assert not re.search(r"\bnan\b", words(page.partition("<main>")[2].partition("</main>")[0]))


def test_a_scenario_has_its_direct_loss_beside_the_implied(fund, page):
    direct = -0.1 * worth(fund, AFTER[0], LAST)

    assert f"{direct / plain_nav(fund, AFTER, LAST):.2%} {direct:,.0f}" in section(page, "Stress")


def test_the_chart_has_each_evenings_var_as_a_share_of_that_evenings_nav(fund, page):
    chart = json.loads(re.search('<script type="application/json">(.*?)</script>', page)[1])
    one_day, twenty = ({a["name"]: a["values"] for a in p["layers"]} for p in chart["panels"])

    issued = fund.record["value_at_risk_99"][date(2019, 6, 4)]
    assert one_day["As issued"][-7] == round(100 * issued / plain_nav(fund, BEFORE, FIRST), 2)
    assert [each is None for each in twenty["As issued"][-7:]] == [False, *[True] * 5, False]
    assert set(twenty["Limit"]) == {20}
    assert "Limit" not in one_day


def test_the_email_and_status_lead_with_shares_of_nav_and_the_email_names_the_trades(fund):
    book, nav = fund.view.book, plain_nav(fund, AFTER, LAST)
    value_at_risk = f"{book.value_at_risk_99 / nav:.2%} ({book.value_at_risk_99:,.0f})"
    email = " ".join(fund.result.message.text.split())

    assert f"VaR {value_at_risk}" in email
    assert re.search(r"Fund, 2019-06-11: \S+%, volatility [\d.]+%", email)
    assert re.search(r"WHY VAR CHANGED - Fund: .*TECH sold −", email)
    assert "per cents are of its NAV" in email
    assert value_at_risk in fund.volmon("status", "--as-of", LAST)[1]
    (breach,) = fund.alerts("breach")
    assert re.match(r"VaR breach: Fund lost [\d.]+% \([\d,]+\) on 2019-06-06", breach.headline)


def test_the_export_has_each_days_positions_and_builds_no_model_for_them(fund, monkeypatch):
    tables = export.export_tables

    def with_no_more_models(*arguments):
        found = tables(*arguments)
        monkeypatch.setattr(RiskModel, "of", None)
        return found

    monkeypatch.setattr(export, "export_tables", with_no_more_models)
    assert fund.volmon("export", "--out", fund.folder / "a.xlsx", "--as-of", LAST)[0] == 0
    sheets = pd.read_excel(fund.folder / "a.xlsx", sheet_name=None, engine="openpyxl")

    days = sheets["positions"].groupby(sheets["positions"]["date"].dt.date)
    assert days["pnl"].sum().to_dict() == pytest.approx({d: fund.true_pnl(d) for d in days.groups})
    assert len(days) == 7
    last = days.get_group(LAST).set_index("position")
    assert last["quantity"].to_dict() == {
        "US": 40_000,
        "TECH": 21_000,
        "GERMAN": 17_000,
        "FUTURE future": -200,
    }
    assert last["value"]["GERMAN"] == pytest.approx(worth(fund, BEFORE[2], date(2019, 6, 10)))
    figures = sheets["next_day"].iloc[0]
    assert figures["nav"] == pytest.approx(plain_nav(fund, AFTER, LAST))
    twenty_days = 100 * figures["horizon_value_at_risk_99"] / figures["nav"]
    assert sheets["limits"]["figure"].tolist() == pytest.approx([twenty_days])
    assert sheets["stress"]["direct_pnl"][0] == pytest.approx(-0.1 * worth(fund, AFTER[0], LAST))
    contributions = sheets["groups"].groupby("by")["contribution"].sum()
    assert contributions.tolist() == pytest.approx([figures["value_at_risk_99"]] * 3)
    assert set(sheets["trades"]["action"]) == {"sold", "resized"}


def test_an_earlier_months_causes_are_not_worked_out_again(fund, monkeypatch):
    book = fund.view.book
    monkeypatch.setattr(type(book), "day", date(2019, 7, 1))
    monkeypatch.setattr("volmon.report.dashboard.issued.cause_lines", None)

    (breach,) = breaches_of(book, fund.folder / "output")

    assert "TECH" in breach.causes[0]


def test_a_year_of_issued_vars_is_tested_and_with_no_nav_a_per_cent_is_of_gross(tmp_path):
    limits = [{"for": "Fund", "value_at_risk_above": "5%"}]
    lines = [("US", "value", 4e6), ("TECH", "value", -1e6)]
    fund = Fund(tmp_path, FIRST, lines, ["US", "TECH"], limits=limits)
    fund.run()
    fund.next_day(275).run()

    page = next(tmp_path.glob("output/portfolios/*.html")).read_text()

    for days in (fund.record[-250:], fund.record):
        issued = days["pnl"], days["value_at_risk_99"]
        kupiec = backtest.kupiec_pof(*issued, 0.01).pval
        spacing = backtest.christoffersen_independence(*issued).pval
        assert f"{p_value(kupiec)} {p_value(spacing)} " in section(page, "Breaches and tests")
    assert "1-day 99% VaR, in per cent of gross" in page
    assert "NAV" not in page + fund.result.message.text
