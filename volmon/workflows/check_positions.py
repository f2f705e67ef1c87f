"""An account of a positions file: how each line was read, what prices it, and what was skipped."""

from pathlib import Path

from volmon import text
from volmon.config import Config
from volmon.errors import VolmonError
from volmon.portfolios.crosscheck import mismatches
from volmon.portfolios.positions import LineType, Position, amount_of
from volmon.sources.choosing import Sources
from volmon.sources.settling import with_currencies, with_markets
from volmon.workflows.portfolios import statement_of
from volmon.workflows.survey import fresh_surveyor


def describe_positions(
    path: Path, config: Config | None, **given: str | float | None
) -> tuple[str, list[str]]:
    """Plain text, and whatever would stop the file from being used. Raises InputError."""
    stated = statement_of(path, config, given)
    problems = [stated.disagreement] if stated.disagreement else []
    found = {line.place: "" for line in stated.positions}
    with fresh_surveyor(config, None) as surveyor:
        try:
            named = with_markets(stated, surveyor.markets)
            for line in named.positions:
                source = None if line.is_currency else Sources()(surveyor.markets[line.symbol])
                found[line.place] = f"; priced by {source.label}" if source else ""
            quoted = surveyor.quoted(n.symbol for n in named.positions if not n.is_currency)
            portfolio = with_currencies(named, surveyor.markets, quoted)
            factors = surveyor.factors(portfolio)
        except VolmonError as error:
            problems.append(str(error))
        else:
            faults = mismatches(portfolio, factors)
            problems += [f"{place}: {fault}" for place, fault in faults.items()]
            day = max(factor.last_priced for factor in factors.values())
            for line in portfolio.positions:
                worth = text.money(amount_of(line, portfolio, factors, day))
                worth = f"{worth} {portfolio.currency or ''}".strip()
                found[line.place] += "; refused" if line.place in faults else f"; {worth}"
    facts = [
        ("Source", f"{stated.label}, {text.count(len(stated.positions), 'position')}"),
        ("Date", " or ".join(map(str, stated.days)) or "none is given"),
        *([("NAV", text.money(stated.nav))] if stated.nav else []),
    ]
    lines = {
        int(line.place.rpartition(" ")[2]): _in_words(line) + found[line.place]
        for line in stated.positions
    }
    lines |= {number: f"skipped: {what}" for number, what in stated.skipped}
    facts += [("", ""), *((f"Line {number}", lines[number]) for number in sorted(lines))]
    return "\n".join(f"{label:<10}{words}".rstrip() for label, words in facts), problems


def _in_words(line: Position) -> str:
    parts = {
        "quantity": line.quantity,
        "multiplier": line.size if line.quantity and line.size != 1 else None,
        "dv01" if line.is_dv01 else "value": line.value or line.stated_value,
        "weight": line.weight,
        "price": line.price,
        "duration": line.duration,
        "implied volatility": line.implied_volatility,
    }
    amounts = [f"{name} {number:,.12g}" for name, number in parts.items() if number]
    name = line.description if line.type is LineType.CASH else line.symbol
    extras = [line.currency or "", "hedged" * line.hedged]
    return ", ".join(filter(None, [f"{name}: {line.terms or line.type}", *amounts, *extras]))
