"""`stress`: which positions, which crises and which moves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Self

from volmon.config import Config, load_config
from volmon.errors import InputError
from volmon.market.catalogue import Crisis, load_catalogue
from volmon.market.symbols import BySymbol
from volmon.portfolios.stress.moves import ChosenMove, read_moves, sizes_by_symbol
from volmon.portfolios.stress.results import StressResult
from volmon.portfolios.stress.testing import Stress, stress_of_book, stress_of_market
from volmon.sources.portfolios import Statement
from volmon.workflows.analyze import Request, as_day
from volmon.workflows.portfolios import PositionsLike, statement_of
from volmon.workflows.survey import preview, survey_book

Moves = Mapping[str, str | float] | Iterable[str] | str


@dataclass(frozen=True)
class Scenarios:
    """What was asked for. Made first, so that a slip is refused before any price is read."""

    crises: Sequence[Crisis]
    moves: Sequence[ChosenMove]
    are_named: bool

    @classmethod
    def of(cls, config: Config | None, names: Iterable[str] | str, moves: Moves) -> Self:
        catalogue, chosen = config.catalogue if config else load_catalogue(), read_moves(moves)
        named = [catalogue.crisis(name) for name in ([names] if isinstance(names, str) else names)]
        return cls(named if named or chosen else catalogue.crises, chosen, bool(named))

    def run(self, stresses: Sequence[Stress], config: Config | None) -> list[StressResult]:
        priced = [f.market for each in stresses for f in (*each.factors, *each.watched)]
        watched = [each.market for each in config.markets] if config else []
        sizes = sizes_by_symbol(self.moves, [*priced, *watched])
        name = ", ".join(map(str, self.moves))
        results = [each.test(self.crises, sizes, name) for each in stresses]
        if self.are_named and not any(result.crises for result in results):
            first = self.crises[0]
            raise InputError(
                f"no market has prices in {first.name}, {first.start} to {first.end}; "
                "choose another crisis, or add a market with a longer history"
            )
        return results


def stress(
    positions: PositionsLike,
    *,
    crises: Iterable[str] | str = (),
    moves: Moves = (),
    currency: str | None = None,
    nav: float | None = None,
    as_of: date | str | None = None,
    config: str | Path | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> StressResult:
    """Today's positions through past crises or chosen moves, with no state.

    Parameters
    ----------
    crises
        Their names, as `volmon crises` lists them. With neither these nor `moves`, all of them.
    moves
        One scenario, as in `{"^GSPC": "-10%", "^TNX": "+50bp"}`. A number is a simple return.
    positions, currency, nav, as_of, config, sheet, encoding
        As for `portfolio`. A single market is `{"^GSPC": 2_000_000}`.

    Returns
    -------
    StressResult
        `crises`, worst first; `move`; the `stressed` VaR and ES; and `as_dict()`.

    Raises
    ------
    InputError
        A position, crisis or move cannot be used; the message says why.
    FetchError
        A feed gave no prices.
    """
    settings, day = load_config(Path(config)) if config else None, as_day(as_of)
    scenarios = Scenarios.of(settings, crises, moves)
    keys = {"currency": currency, "nav": nav, "sheet": sheet, "encoding": encoding}
    return stress_statement(statement_of(positions, settings, keys), settings, scenarios, day)


def stress_statement(
    statement: Statement, config: Config | None, scenarios: Scenarios, as_of: date | None
) -> StressResult:
    book, watched = survey_book(statement, config, as_of, with_watched=True)
    return scenarios.run([stress_of_book(book, watched)], config)[0]


def stress_source(
    source: str, request: Request, config: Config | None, scenarios: Scenarios
) -> StressResult:
    """Of the request's position in one source, which may be a watched market."""
    settings = BySymbol({each.symbol: each for each in config.markets} if config else {})
    view = preview(config.model_copy(update={"portfolios": ()}), request.as_of) if config else None
    request = replace(request, lead=view[view.lead].analysis if view and view.lead else None)
    done = request.analyze(settings.get(source, source))
    if done.misfit:
        raise InputError(done.misfit)
    watched = view.factors if view else []
    stressed = stress_of_market(done.series.market, done.analysis, done.exposure, watched)
    return scenarios.run([stressed], config)[0]


def stress_config(
    config: Config, scenarios: Scenarios, as_of: date | None
) -> tuple[list[StressResult], list[str]]:
    """Of each portfolio, and each market with a position. Also those that failed."""
    if not config.portfolios and not any(each.position.has_money for each in config.markets):
        raise InputError(
            "there is nothing to stress; name a positions file, or give the config a portfolio "
            "or a market with an exposure"
        )
    view = preview(config, as_of)
    subjects = [subject for subject in view.subjects if subject.exposure.has_money]
    problems = [
        f"{subject.market.name} is {subject.feed.state}: {subject.feed.detail}"
        for subject in subjects
        if subject.analysis is None
    ]
    stresses = list(filter(None, map(view.stress_of, subjects)))
    return scenarios.run(stresses, config) if stresses else [], problems
