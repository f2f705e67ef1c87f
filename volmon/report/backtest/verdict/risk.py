"""Whether VaR and expected shortfall kept their promises."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from volmon import text
from volmon.evaluation.coverage import Coverage
from volmon.evaluation.days import Oddity
from volmon.evaluation.market import MarketBacktest
from volmon.evaluation.tails import pooled
from volmon.report.backtest.wording import (
    DAY_KINDS,
    MOST_NAMED,
    listed,
    market_names,
    on_which,
    plural_noun,
    share,
)

_SIDES = ("lower", "upper")
_FAULTS = {"too often": attrgetter("too_many"), "too seldom": attrgetter("too_few")}


def value_at_risk_paragraph(markets: Sequence[MarketBacktest]) -> str:
    breaches = (
        _value_at_risk_of_one(markets[0].volmon.value_at_risk_99)
        if len(markets) == 1
        else _value_at_risk(markets)
    )
    return breaches + _doubtful_losses(markets) + _basel(markets)


def day_kinds_paragraph(markets: Sequence[MarketBacktest]) -> str:
    """Every test of a tail that fails, for one market alone or for all of them together."""
    lower, upper = (text.percent(_pooled_tail(markets, "all", side).rate, 2) for side in _SIDES)
    opening = "Pooled, the" if len(markets) > 1 else "The"
    rates = f"{opening} lower 1% tail was passed on {lower} of days, and the upper on {upper}."
    findings = [
        f"Passed {fault}: {'; '.join(failed)}."
        for fault, fails in _FAULTS.items()
        if (failed := [each for side in _SIDES for each in _failed_tests(markets, side, fails)])
    ]
    if not findings:
        return f"{rates} On no kind of day is there evidence that either is wrong."
    return " ".join([rates, *findings, "A sound model fails up to one such test in twenty."])


def _pooled_tail(markets: Sequence[MarketBacktest], kind: str, side: str) -> Coverage:
    return pooled(getattr(market.tails[kind], side) for market in markets)


def _failed_tests(
    markets: Sequence[MarketBacktest], side: str, fails: Callable[[Coverage], bool]
) -> Iterator[str]:
    def failures(kind: str) -> dict[str, Coverage]:
        """By the words that say where. Pooling finds what one has too few days to show."""
        some = [market for market in markets if kind in market.tails]
        groups = {on_which([market], markets): [market] for market in some}
        groups = ({" pooled": some} if len(some) > 1 else {}) | groups
        records = {where: _pooled_tail(group, kind, side) for where, group in groups.items()}
        return {where: record for where, record in records.items() if fails(record)}

    for kind, days in DAY_KINDS.items():
        # Ordinary days are nearly all days, and would only repeat their findings.
        said = failures("all") if kind == "ordinary" else {}
        counts = [
            f"{record.breaches:,} of {record.forecasts:,}{where}"
            for where, record in failures(kind).items()
            if where not in said
        ]
        if counts:
            yield f"the {side} {days} ({listed(counts)})"


def other_risks_paragraph(markets: Sequence[MarketBacktest]) -> str:
    return _expected_shortfall(markets) + _ten_days(markets)


def _value_at_risk_of_one(coverage: Coverage) -> str:
    if coverage.too_many:
        finding = "That is too many: it understated risk."
    elif coverage.too_few:
        finding = "That is too few: it overstated risk."
    elif coverage.kupiec_p is None:
        finding = "The window is too short to confirm the rate."
    else:
        finding = "That is within chance."
    return (
        f"Losses went beyond its 99% VaR on {text.count(coverage.breaches, 'day')} "
        f"({text.percent(coverage.rate, 2)}), against {coverage.expected:,.1f} expected. {finding}"
        + (" The breaches came in clusters, which they should not." if coverage.clustered else "")
    )


def _value_at_risk(markets: Sequence[MarketBacktest]) -> str:
    records = [(market, market.volmon.value_at_risk_99) for market in markets]
    findings = {
        "There were too many breaches, so risk was understated, on {}.": [
            market for market, record in records if record.too_many
        ],
        "There were too few, so risk was overstated, on {}.": [
            market for market, record in records if record.too_few
        ],
        "Breaches came in clusters on {}.": [
            market for market, record in records if record.clustered
        ],
    }
    found = [words.format(market_names(which)) for words, which in findings.items() if which]
    # A short window can show that there are too many breaches, but never that the rate is right.
    unknown = [market for market, r in records if r.kupiec_p is None and not r.too_many]
    if found and len(markets) > MOST_NAMED:
        found.append("Each test fails a sound model on about one market in twenty.")
    if not found and len(unknown) < len(markets):
        tested = share(len(markets) - len(unknown), len(markets))
        found.append(f"The number of breaches and their spacing pass their tests on {tested}.")
    if unknown:
        found.append(f"The window is too short to confirm the rate on {market_names(unknown)}.")
    rate = text.percent(pooled(record for _, record in records).rate, 2)
    return " ".join([f"Losses went beyond its 99% VaR on {rate} of days; 1% is right.", *found])


def _doubtful_losses(markets: Sequence[MarketBacktest]) -> str:
    days = [
        f"{market.market.name} on {odd.day}" if len(markets) > 1 else str(odd.day)
        for market in markets
        for odd in market.odd_closes
        if odd.oddity is Oddity.DOUBTFUL
        and odd.beyond_value_at_risk
        and odd.day >= market.first_day
    ]
    return (
        f" Not counted, as the close is doubtful, but a breach if real: {listed(days)}."
        if days
        else ""
    )


def _basel(markets: Sequence[MarketBacktest]) -> str:
    zoned = [(market, market.basel) for market in markets if market.basel]
    red = [market for market, basel in zoned if basel.red_days]
    past = f" It spent time in the Basel red zone{on_which(red, markets)}." if red else ""
    if len(markets) > 1:
        ended = [
            f"{zone} on {market_names(some)}"
            for zone in ("red", "yellow")
            if (some := [market for market, basel in zoned if basel.last_zone == zone])
        ]
        return past + (f" The Basel zone ended {', and '.join(ended)}." if ended else "")
    return past + "".join(
        f" The 250 days to {market.last_day} had "
        f"{text.count(basel.last_breaches, 'breach', 'breaches')}: the {basel.last_zone} zone, "
        + (
            f"with an add-on of {basel.last_add_on:.2f}."
            if basel.last_add_on
            else "with no add-on."
        )
        for market, basel in zoned
    )


def _expected_shortfall(markets: Sequence[MarketBacktest]) -> str:
    tests = [(market, test) for market in markets if (test := market.volmon.expected_shortfall_975)]
    if not tests:
        return "There are too few days to test expected shortfall."
    if failed := [market for market, test in tests if test.understated]:
        where = on_which(failed, markets)
        return f"Expected shortfall fails its test{where}: tail losses were more than it said."
    where = f" on {share(len(tests), len(markets))} {plural_noun(markets)}"
    rest = "; the rest have too few days" if len(tests) < len(markets) else ""
    return f"Expected shortfall passes its test{where if len(markets) > 1 else ''}{rest}."


def _ten_days(markets: Sequence[MarketBacktest]) -> str:
    records = [(market, market.ten_day.simulated) for market in markets if market.ten_day]
    if not records:
        return ""
    total = pooled(record for _, record in records)
    sentence = (
        f" Ten-day VaR was breached in {total.breaches:,} of "
        f"{text.count(total.forecasts, 'window')}, against {total.expected:,.1f} expected"
    )
    for fault, fails in _FAULTS.items():
        if failed := [market for market, record in records if fails(record)]:
            sentence += f"; {fault}{on_which(failed, markets)}"
    return sentence + "."
