"""`volmon.portfolio`, and positions in any of the forms that it takes."""

from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from volmon.config import Config, load_config
from volmon.portfolios.book import Book
from volmon.portfolios.questions import Questions
from volmon.sources.options import FILE_SUFFIXES
from volmon.sources.portfolios import PortfolioSettings, Statement, StatementSettings
from volmon.sources.positions import frame_positions
from volmon.workflows.analyze import as_day
from volmon.workflows.survey import fresh_surveyor, survey_book
from volmon.workflows.trades import TradesLike, read_trades, with_trades

PositionsLike: TypeAlias = "str | Path | Mapping[str, object] | pd.DataFrame"


def portfolio(
    positions: PositionsLike,
    *,
    currency: str | None = None,
    nav: float | None = None,
    by: Iterable[str] | str = (),
    benchmark: str | Path | None = None,
    horizon: int | None = None,
    trades: TradesLike = (),
    as_of: date | str | None = None,
    config: str | Path | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Book:
    """The risk of a portfolio, with no state.

    Parameters
    ----------
    positions
        A positions file, a DataFrame with its columns, or a mapping from each source to its value,
        as in `{"^GSPC": 5e6, "dax.csv": {"quantity": -100, "currency": "EUR"}}`.
    currency
        The portfolio's. Unless given, the one that its positions share, or else USD.
    nav
        Its net asset value, where the positions do not give it. Weights need one.
    by
        Columns of the positions, or "currency" or "type", to give `groups` for.
    benchmark
        A source, for beta, tracking error and relative VaR.
    horizon
        Business days, for VaR and ES over so many.
    trades
        Changes in value, as in `{"SPY": 5e6}`, for the risk and limits in `after_trades`.
    as_of
        Leave out later prices.
    config
        A config.yaml whose markets the positions may name.
    sheet, encoding
        Of the positions file, where it leaves them open.

    Returns
    -------
    Book
        `value_at_risk_99`, `expected_shortfall_975`, their `ten_day_` figures, `positions`,
        `balance`, `change`, `correlations`, the daily `table`, and `as_dict()`.

    Raises
    ------
    InputError
        The positions or their prices cannot be used; the message says where and why.
    FetchError
        A feed gave no prices.
    """
    day = as_day(as_of)
    loaded = load_config(Path(config)) if config else None
    keys: dict[str, Any] = {"currency": currency, "nav": nav, "sheet": sheet, "encoding": encoding}
    return load_book(
        positions, loaded, day, trades=trades, by=by, benchmark=benchmark, horizon=horizon, **keys
    )


def load_book(
    positions: "PositionsLike | PortfolioSettings",
    config: Config | None = None,
    as_of: date | None = None,
    *,
    history_from: date | None = None,
    trades: TradesLike = (),
    **given: Any,
) -> Book:
    """`given` are keys of a portfolio in the config. Raises InputError or FetchError."""
    orders, statement = read_trades(trades), statement_of(positions, config, given)
    with fresh_surveyor(config, as_of, history_from) as surveyor:
        book = survey_book(surveyor, statement, with_watched=bool(orders))
        return with_trades(surveyor, statement, book, orders, config) if orders else book


def asking(config: Config, questions: Mapping[str, Any]) -> Config:
    """With these questions in place of each portfolio's own. Raises InputError."""
    asked = Questions.of(**stated(questions)).model_dump(exclude_unset=True)
    portfolios = tuple(each.model_copy(update=asked) for each in config.portfolios)
    return config.model_copy(update={"portfolios": portfolios})


def stated(given: Mapping[str, Any]) -> dict[str, Any]:
    """Without those left at their defaults. A benchmark's file is found from the current folder."""
    keys = {key: value for key, value in given.items() if value not in (None, "", (), [])}
    if benchmark := keys.get("benchmark"):
        is_file = str(benchmark).lower().endswith(FILE_SUFFIXES) and Path(benchmark).is_file()
        keys["benchmark"] = str(Path(benchmark).absolute() if is_file else benchmark)
    return keys


def statement_of(
    positions: "PositionsLike | PortfolioSettings",
    config: Config | None,
    given: Mapping[str, Any],
) -> Statement:
    """A file that the config names keeps its settings there."""
    if isinstance(positions, PortfolioSettings):
        return positions.read()
    keys: dict[str, object] = {"name": "portfolio"}
    if isinstance(positions, pd.DataFrame):
        said = {k: value for k, value in stated(given).items() if k not in ("sheet", "encoding")}
        settings = StatementSettings.of(**keys | said)
        return settings.stating(frame_positions(positions), "the DataFrame", Path())
    if isinstance(positions, str | PathLike):
        path = Path(positions)
        same = (
            each.model_dump(exclude={"positions"})
            for each in (config.portfolios if config else ())
            if each.file and each.file.resolve() == path.resolve()
        )
        keys = next(same, {"name": path.stem[:200] or "portfolio"}) | {"file": path}
    else:
        keys["positions"] = positions
    return PortfolioSettings.of(**keys | stated(given)).read()
