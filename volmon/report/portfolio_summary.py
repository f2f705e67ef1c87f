"""A portfolio's figures for a terminal."""

from dataclasses import astuple

from rich.console import Group, RenderableType
from rich.table import Table

from volmon import text
from volmon.limits.traded import AfterTrades, BookWithTrades
from volmon.portfolios.book import Book
from volmon.portfolios.horizon import risk_over
from volmon.report import answers
from volmon.report.answers import sized
from volmon.report.options import options_summary
from volmon.report.portfolio import (
    as_traded_in_words,
    balance_in_words,
    caveats,
    change_in_words,
    diversification_in_words,
    gain,
    pair_in_words,
    position_note,
)
from volmon.report.terminal import plain_table
from volmon.report.wording import limits
from volmon.report.wording.ahead import own_lines

_MOST_POSITIONS = 30
_MOST_CORRELATED = 8


def portfolio_summary(book: Book) -> Group:
    outlook = book.outlook
    currency = f" in {book.currency}" if book.currency else ""
    title = (
        f"{book.market.name}: {text.count(len(book.positions), 'position')}{currency}, {book.day}"
    )
    title += "; per cents are of NAV" * bool(book.balance.nav)
    events = [outlook.shock, "a breach of its 99% VaR" if outlook.breach else ""]
    horizon = book.horizon if book.horizon and book.horizon.days not in (1, 10) else None

    def risk(value_at_risk: float, shortfall: float) -> str:
        return f"99% VaR {sized(value_at_risk, book)}, 97.5% ES {sized(shortfall, book)}"

    rows = [
        ("Size", balance_in_words(book)),
        ("P&L", ", ".join(filter(None, [answers.pnl_in_words(book), *events]))),
        ("Volatility", sized(book.analysis.next_volatility.estimate, book) + " a year"),
        ("Next full day", risk(book.value_at_risk_99, book.expected_shortfall_975)),
        (f"On {book.next_day}", as_traded_in_words(book)),
        ("Next 10 days", risk(book.ten_day_value_at_risk_99, book.ten_day_expected_shortfall_975)),
        *([(f"Next {horizon.days} days", risk(*astuple(horizon)[1:]))] if horizon else []),
        ("Benchmark", answers.benchmark_in_words(book)),
        ("UCITS test", answers.ucits_in_words(book)),
        ("Rates", answers.dv01_in_words(book)),
        ("What is ahead", "\n".join(own_lines(outlook))),
        ("Since the day before", change_in_words(book)),
        ("Trades", answers.trades_in_words(book)),
        ("Diversification", diversification_in_words(book)),
        ("Riskier pairs", "\n".join(map(pair_in_words, book.riskier_pairs))),
        ("Regime", outlook.regime),
        ("Health", outlook.health_line),
    ]
    parts: list[RenderableType] = [
        title,
        plain_table(("", ""), (row for row in rows if row[1])),
        _positions(book),
        *options_summary(book),
        *(_groups(book, column) for column in book.columns),
    ]
    if 1 < len(book.panel.factors) <= _MOST_CORRELATED:
        parts.append(_correlations(book))
    parts += ["\n".join(notes)] if (notes := caveats(book)) else []
    parts += _traded(book, book.after_trades) if isinstance(book, BookWithTrades) else []
    return Group(*(piece for part in parts for piece in (part, "")))


def _positions(book: Book) -> Table:
    largest = sorted(book.positions, key=lambda position: -abs(position.contribution))
    shown, rest = largest[:_MOST_POSITIONS], largest[_MOST_POSITIONS:]
    rows = [
        (
            each.label,
            text.money(each.value) + (" dv01" if each.is_rate else ""),
            gain(each.pnl),
            gain(each.currency_pnl) if each.currency_pnl else "",
            text.money(each.contribution),
            text.money(each.standalone_value_at_risk_99),
            position_note(each),
        )
        for each in shown
    ]
    if rest:
        pnl, share = sum(each.pnl for each in rest), sum(each.contribution for each in rest)
        currency = gain(moved) if (moved := sum(each.currency_pnl for each in rest)) else ""
        rows.append((f"{len(rest):,} more", "", gain(pnl), currency, text.money(share), "", ""))
    headings = (
        "Position",
        "Value",
        "P&L",
        _currency_heading(book),
        "Contribution",
        "VaR alone",
        "",
    )
    return plain_table(headings, rows, slice(1, -1))


def _currency_heading(book: Book) -> str:
    return "of it currency" * any(each.currency_pnl for each in book.positions)


def _groups(book: Book, column: str) -> Table:
    balance, groups = book.balance, [each for each in book.groups if each.by == column]
    rows = (
        (
            each.name,
            text.money(each.value),
            text.percent(each.value / balance.size, 1) if balance.size else "",
            text.money(each.dv01) if each.dv01 else "",
            gain(each.pnl),
            gain(each.currency_pnl) if each.currency_pnl else "",
            text.money(each.contribution),
        )
        for each in groups
    )
    sizes = "Value", f"of {balance.size_name}", "dv01" * any(each.dv01 for each in groups)
    headings = (f"By {column}", *sizes, "P&L", _currency_heading(book), "Contribution")
    return plain_table(headings, rows, slice(1, None))


def _traded(book: Book, after: AfterTrades) -> list[RenderableType]:
    def figures(book: Book) -> dict[str, str]:
        against, days = book.benchmark, {1, book.asked.questions.horizon or 10}
        return {
            "Gross exposure": sized(book.balance.gross_exposure, book),
            "Net exposure": sized(book.balance.net_exposure, book),
            **{
                f"{n}-day 99% VaR": sized(risk_over(book.model, n).value_at_risk_99, book)
                for n in sorted(days)
            },
            "1-day 97.5% ES": sized(book.expected_shortfall_975, book),
            "Beta": text.number(against.beta) if against else "",
            "Tracking error": text.percent(against.tracking_error, 1) if against else "",
        }

    then = figures(after.book)
    rows: list[tuple[str, ...]] = [
        (name, words, then[name]) for name, words in figures(book).items() if words
    ]
    rows += [
        (
            f"Limit: {limits.limit_name(pair[0].limit)} {limits.line_in_words(pair[0])}"
            + " of gross" * (pair[0].per_cent_of == "gross"),
            *(f"{limits.share_in_words(use)} used, {limits.state_in_words(use)}" for use in pair),
        )
        for pair in after.limits
    ]
    trades = ", ".join(f"{symbol} {gain(amount)}" for symbol, amount in after.trades)
    return [
        f"Trading {text.one_line(trades)}",
        plain_table(("", "Before", "After"), rows, slice(1, None)),
    ]


def _correlations(book: Book) -> Table:
    matrix = book.correlations
    rows = ([str(symbol), *map(text.number, row)] for symbol, row in matrix.iterrows())
    return plain_table(["Correlation", *matrix.columns], rows, slice(1, None))
