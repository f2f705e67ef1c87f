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
from volmon.portfolios.stress.moves import Scenario, find_scenario, read_moves
from volmon.portfolios.stress.results import StressResult
from volmon.portfolios.stress.testing import Stress, stress_of_book, stress_of_market
from volmon.report.answers import unanswered
from volmon.sources.options import option
from volmon.sources.portfolios import Statement
from volmon.workflows.analyze import Request, as_day
from volmon.workflows.portfolios import PositionsLike, statement_of
from volmon.workflows.survey import fresh_surveyor, preview, survey_book

Moves = Mapping[str, str | float] | Iterable[str] | str


@dataclass(frozen=True)
class Scenarios:
    """What was asked for. Made first, so that a slip is refused before any price is read."""

    crises: Sequence[Crisis]
    moves: Sequence[Scenario]
    are_named: bool  # the crises
    are_chosen: bool  # the moves, so that each must apply

    @classmethod
    def of(
        cls,
        config: Config | None,
        names: Iterable[str] | str,
        moves: Moves,
        others: str | None = None,
        saved: Iterable[str] | str = (),
    ) -> Self:
        """With nothing named, every crisis and saved scenario. Raises InputError."""
        catalogue, chosen = config.catalogue if config else load_catalogue(), read_moves(moves)
        known = config.scenarios if config else ()
        if others and not chosen:
            raise InputError(f"{option('others')} goes with a chosen move")
        named = [catalogue.crisis(name) for name in _listed(names)]
        scenarios = [find_scenario(name, known) for name in _listed(saved)]
        if chosen:
            name = ", ".join(map(str, chosen))[:200]
            scenarios.insert(0, Scenario.of(name=name, moves=chosen, others=others))
        if not (named or scenarios):
            return cls(catalogue.crises, known, are_named=False, are_chosen=False)
        return cls(named, scenarios, bool(named), are_chosen=True)

    def run(self, stresses: Sequence[Stress]) -> list[StressResult]:
        results = [each.test(self.crises, self.moves) for each in stresses]
        reasons = [reason for result in results for reason in result.untested.values()]
        if self.are_chosen and reasons:
            raise InputError(reasons[0])
        if self.are_named and not any(result.crises for result in results):
            first = self.crises[0]
            raise InputError(
                f"no market has prices in {first.name}, {first.start} to {first.end}; "
                "choose another crisis, or add a market with a longer history"
            )
        return results


def _listed(names: Iterable[str] | str) -> Iterable[str]:
    return [names] if isinstance(names, str) else names


def stress(
    positions: PositionsLike,
    *,
    crises: Iterable[str] | str = (),
    moves: Moves = (),
    others: str | None = None,
    scenarios: Iterable[str] | str = (),
    by: Iterable[str] | str = (),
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
        Their names, as `volmon crises` lists them. With nothing named, all of them, and the
        config's scenarios.
    moves
        One scenario, as in `{"^GSPC": "-10%", "^TNX": "+50bp"}`. A number is a simple return.
    others
        "still" holds the markets that are not moved. Otherwise their moves are implied.
    scenarios
        The names of some that the config saves.
    positions, by, currency, nav, as_of, config, sheet, encoding
        As for `portfolio`. A single market is `{"^GSPC": 2_000_000}`.

    Returns
    -------
    StressResult
        `crises`, worst first; `moves`, whose first is `move`; the `stressed` VaR and ES; and
        `as_dict()`.

    Raises
    ------
    InputError
        A position, crisis or move cannot be used; the message says why.
    FetchError
        A feed gave no prices.
    """
    settings, day = load_config(Path(config)) if config else None, as_day(as_of)
    asked = Scenarios.of(settings, crises, moves, others, scenarios)
    keys = {"currency": currency, "nav": nav, "sheet": sheet, "encoding": encoding, "by": by}
    return stress_statement(statement_of(positions, settings, keys), settings, asked, day)


def stress_statement(
    statement: Statement, config: Config | None, scenarios: Scenarios, as_of: date | None
) -> StressResult:
    with fresh_surveyor(config, as_of) as surveyor:
        book = survey_book(surveyor, statement, with_watched=True)
    return scenarios.run([stress_of_book(book, book.asked.watched)])[0]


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
    return scenarios.run([stressed])[0]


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
    problems += [lack for each in view.portfolios if each.book for lack in unanswered(each.book)]
    stresses = [stress_of_book(each.book, view.factors) for each in view.portfolios if each.book]
    stresses += filter(None, (view.stress_of(m) for m in view.markets if m.exposure.has_money))
    return scenarios.run(stresses) if stresses else [], problems
