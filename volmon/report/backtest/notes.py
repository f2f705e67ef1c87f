"""What a series' history or window ruled out, and what a portfolio's test assumes."""

import numpy as np

from volmon.analysis.health import BASEL_DAYS
from volmon.evaluation.days import Days
from volmon.evaluation.dcc import MOST_MARKETS
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.peers import FIRST_SCORED, SHORTEST_SAMPLE
from volmon.evaluation.plan import BacktestPlan
from volmon.evaluation.scores import FEWEST_DAYS_TO_COMPARE
from volmon.portfolios.book import Book
from volmon.report.backtest.wording import listed, odd_close_words
from volmon.text import count


def window_notes(
    result: MarketBacktest, days: Days, plan: BacktestPlan, faults: str = ""
) -> list[str]:
    first, last, before = result.first_day, result.last_day, days.span.first_scored
    notes = []
    if plan.start and (first - plan.start).days > 7:
        notes.append(f"Scoring starts on {first}, the first day with enough history before it.")
    if plan.end and (plan.end - last).days > 7:
        notes.append(f"Scoring ends on {last}, the last day with a price in the window.")
    if before < SHORTEST_SAMPLE:
        notes.append(
            f"Only {before} days come before the first scored one, too few for "
            f"historical simulation or a GARCH fit, which need {SHORTEST_SAMPLE}."
        )
    elif before < FIRST_SCORED and not plan.quick:
        notes.append(
            f"Only {before} days come before the first scored one, not the usual "
            f"{FIRST_SCORED:,}. So short a sample handicaps the GARCH fits and flatters volmon."
        )
    if result.days < BASEL_DAYS:
        tests = "the Kupiec, Christoffersen and ES tests"
        if result.days < FEWEST_DAYS_TO_COMPARE:
            tests += f", or for comparing models, which needs {FEWEST_DAYS_TO_COMPARE}"
        notes.append(f"With {count(result.days, 'day')}, the window is too short for {tests}.")
    if result.odd_closes and not plan.crisis:  # a crisis's own paragraph has them
        notes.append(odd_close_words(result, result.odd_closes))
    region = result.market.region
    if not any(event.concerns(region) for event in plan.catalogue.events):
        cause = (
            f"No event is listed for the region {region}" if region else "It has no known region"
        )
        notes.append(
            f"{cause}, so it is not scored on famous events. "
            f"To score it, pass --region ({', '.join(plan.catalogue.regions)})."
        )
    return [*notes, f"Data, over the whole history: {faults}."] if faults else notes


def book_notes(book: Book, days: Days, plan: BacktestPlan) -> list[str]:
    panel, rows = book.panel, days.scored["row"].to_numpy()
    money = book.currency or "the positions' own currency"
    notes = [
        f"Every day's P&L is that of {count(len(book.positions), 'position')}, valued on "
        f"{book.day}. Amounts are in {money}."
    ]
    begins = panel.priced.argmax(axis=0)  # each market's first day in the P&L
    if late := [
        f"{factor.market.symbol} before {panel.days[begin]}"
        for factor, begin in zip(panel.factors, begins, strict=True)
        if begin > rows[0]
    ]:
        notes.append(f"For want of prices, the P&L leaves out {listed(late)}.")
    in_window = panel.days <= np.datetime64(plan.end or book.day)
    if stale := [
        f"{factor.market.symbol} after {factor.last_priced}"
        for factor, is_implied in zip(panel.factors, panel.implied.T, strict=True)
        if is_implied[in_window].any()
    ]:
        notes.append(f"Days are not scored without a price for {listed(stale)}.")
    if len(panel.factors) > MOST_MARKETS and not plan.quick:
        notes.append(
            f"DCC is left out: it fits each market every year, so it is run for up to "
            f"{MOST_MARKETS} markets, not {len(panel.factors):,}."
        )
    return notes
