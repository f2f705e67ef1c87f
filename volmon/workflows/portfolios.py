"""`volmon.portfolio`, and positions in any of the forms that it takes."""

from collections.abc import Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from volmon.config import Config, load_config
from volmon.portfolios.book import Book
from volmon.sources.portfolios import PortfolioSettings, Statement, StatementSettings
from volmon.sources.positions import frame_positions
from volmon.workflows.analyze import as_day
from volmon.workflows.survey import survey_book

PositionsLike: TypeAlias = "str | Path | Mapping[str, object] | pd.DataFrame"


def portfolio(
    positions: PositionsLike,
    *,
    currency: str | None = None,
    nav: float | None = None,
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
    return load_book(
        positions, loaded, day, currency=currency, nav=nav, sheet=sheet, encoding=encoding
    )


def load_book(
    positions: "PositionsLike | PortfolioSettings",
    config: Config | None = None,
    as_of: date | None = None,
    *,
    history_from: date | None = None,
    **given: str | float | None,
) -> Book:
    """`given` are keys of a portfolio in the config. Raises InputError or FetchError."""
    statement = statement_of(positions, config, given)
    return survey_book(statement, config, as_of, history_from=history_from)[0]


def statement_of(
    positions: "PositionsLike | PortfolioSettings",
    config: Config | None,
    given: Mapping[str, str | float | None],
) -> Statement:
    """A file that the config names keeps its settings there."""
    if isinstance(positions, PortfolioSettings):
        return positions.read()
    keys: dict[str, object] = {"name": "portfolio"}
    if isinstance(positions, pd.DataFrame):
        said = {key: value for key in ("currency", "nav") if (value := given.get(key)) is not None}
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
    return PortfolioSettings.of(
        **keys | {k: value for k, value in given.items() if value not in (None, "")}
    ).read()
