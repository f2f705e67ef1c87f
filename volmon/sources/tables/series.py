"""The series in a table, each a close with the other prices that belong to it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from volmon.errors import InputError
from volmon.sources.options import ReadOptions, option
from volmon.sources.tables.cells import listed, shown
from volmon.sources.tables.columns import Column, Kind, choices, columns_called
from volmon.sources.tables.headings import PRICE_FIELDS, Field, find_name, name_key
from volmon.sources.tables.symbols import which_series
from volmon.sources.tables.table import NO_PRICES

_USUAL_ORDER = (Field.OPEN, Field.HIGH, Field.LOW, Field.CLOSE)
_NO_SERIES = (Field.OTHER, Field.PREVIOUS)
_EXTRAS = 3  # unknown columns that may stand beside o, h, l and c


@dataclass(frozen=True, eq=False)
class Series:
    name: str  # empty if the table does not say
    prices: dict[Field, Column]  # always has a close; that holds the returns, if there are any
    is_guessed: bool = False  # the columns have no headings, so the prices must bear them out

    @property
    def close(self) -> Column:
        return self.prices[Field.CLOSE]


def choose_series(
    columns: Sequence[Column], dates: Column, options: ReadOptions, prefer_symbol: str | None
) -> tuple[Series, int]:
    """The series that is meant, and the number of others that stand beside it."""
    found, others = _find_series(columns, dates, holds_returns=options.returns is not None)
    if options.column:
        symbol = options.symbol or prefer_symbol
        series = _series_of_column(options.column, columns, found + others, symbol)
    else:
        series = _pick_series(found, others, columns, options.symbol, prefer_symbol)
    return series, len(found[1:])


def _find_series(
    columns: Sequence[Column], dates: Column, holds_returns: bool
) -> tuple[list[Series], list[Series]]:
    """The series that the table is about, and those that are read only when asked for."""
    numeric = [column for column in columns if column.kind is Kind.NUMBERS]
    if not any(column.heading for column in numeric):
        after = [column for column in numeric if column.position > dates.position] or numeric
        if len(after) >= len(_USUAL_ORDER):
            return [Series("", dict(zip(_USUAL_ORDER, after, strict=False)), is_guessed=True)], []
        if len(after) == 1:
            return [Series("", {Field.CLOSE: after[0]})], []
    # Left of the dates, a column without a proper name holds row numbers.
    numeric = [
        column
        for column in numeric
        if name_key(column.heading) not in ("", "index", "id") or column.position > dates.position
    ]
    alone = {column: Series(column.heading, {Field.CLOSE: column}) for column in numeric}
    unknown = [column for column in numeric if column.heading and not _is_spoken_for(column)]
    named = _named_series(columns)
    returns = [column for column in numeric if column.field is Field.RETURN]
    if holds_returns and returns:
        found = [alone[column] for column in returns]
    elif any(_is_sure(series, unknown) for series in named):
        found = [series for series in named if not series.name] or named
    elif not named and {Field.HIGH, Field.LOW} <= {column.field for column in numeric}:
        found = []  # bars whose close has an unknown name
    else:
        # One column for each symbol, among which LOW is a ticker.
        wide = [c for c in numeric if c.heading and c.field not in _NO_SERIES]
        found = [alone[c] for c in wide] if unknown or wide == returns else []
    headline = set(found)
    return found, [series for series in (*named, *alone.values()) if series not in headline]


def _is_spoken_for(column: Column) -> bool:
    """Whether the heading names something other than a series. T is also a ticker."""
    return column.field not in (None, Field.SYMBOL) and column.heading != "T"


def _is_sure(series: Series, unknown: Sequence[Column]) -> bool:
    """Whether the close is one, and not a ticker such as C or NAV beside other tickers."""
    if series.close.meaning and series.close.meaning.is_vague_close:
        return len(unknown) <= (_EXTRAS if {Field.HIGH, Field.LOW} <= {*series.prices} else 0)
    return True


def _named_series(columns: Sequence[Column]) -> list[Series]:
    """A series for each column that is headed as a close."""
    groups: dict[str, dict[Field, list[Column]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        if column.field in PRICE_FIELDS:
            groups[column.series][column.field].append(column)
    priced = [name for name, group in groups.items() if {Field.CLOSE, Field.ADJUSTED} & {*group}]
    if len(priced) == 1 and priced[0]:  # Open, High, Low, Close (AUD)
        groups[priced[0]] = {**groups[""], **groups[priced[0]]}
    found = []
    for name in priced:
        best = {field: _surest(rivals) for field, rivals in groups[name].items()}
        if Field.CLOSE not in best:  # a range cannot be scaled without the unadjusted close
            best = {Field.CLOSE: best[Field.ADJUSTED]}
        if len(closes := best[Field.CLOSE]) > 1:
            found += [Series(name, {Field.CLOSE: close}) for close in closes]
        else:
            found.append(Series(name, {f: only[0] for f, only in best.items() if len(only) == 1}))
    return found


def _surest(rivals: Sequence[Column]) -> list[Column]:
    ranks = [(c.kind is Kind.EMPTY, c.meaning.rank if c.meaning else 0) for c in rivals]
    return [column for column, rank in zip(rivals, ranks, strict=True) if rank == min(ranks)]


def _pick_series(
    found: Sequence[Series],
    others: Sequence[Series],
    columns: Sequence[Column],
    symbol: str | None,
    prefer_symbol: str | None,
) -> Series:
    if symbol and (series := _series_called(symbol, found) or _series_called(symbol, others)):
        return series
    if len(found) == 1 and not (symbol and found[0].name):
        return found[0]
    if not symbol and prefer_symbol and (series := _series_called(prefer_symbol, found)):
        return series
    names = [series.name for series in found]
    if found and all(names) and len(set(names)) == len(names):
        raise InputError(which_series(names, symbol))
    if found:
        numbers = listed(f"{each.close.position + 1} ({each.close.heading})" for each in found)
        raise InputError(
            f"several columns hold closes: {numbers}; choose one by number with {option('column')}"
        )
    if numeric := [column for column in columns if column.kind is Kind.NUMBERS]:
        raise InputError(
            f"no column is headed as the close; choose one of {choices(numeric)} with "
            f"{option('column')}"
        )
    raise InputError(NO_PRICES)


def _series_called(symbol: str, offered: Sequence[Series]) -> Series | None:
    name = find_name(symbol, [series.name for series in offered])
    matches = [series for series in offered if series.name == name]
    return matches[0] if len(matches) == 1 else None


def _series_of_column(
    wanted: str, columns: Sequence[Column], known: Sequence[Series], symbol: str | None
) -> Series:
    """The user's choice of close, with the range that belongs to it, if any does."""
    matches = columns_called(wanted, columns, "column")
    if len(matches) > 1:
        names = [column.series for column in matches]
        if len(set(names)) < len(names):
            numbers = listed(str(column.position + 1) for column in matches)
            raise InputError(f"several columns are headed {shown(wanted)}; use a number: {numbers}")
        if not (name := find_name(symbol or "", names)):
            raise InputError(which_series(names, symbol))
        matches = [matches[names.index(name)]]
    [close] = matches
    for series in known:
        if series.prices.get(Field.ADJUSTED) is close:
            return series
        if series.close is close and len(series.prices) > 1:
            unadjusted = dict(series.prices)
            unadjusted.pop(Field.ADJUSTED, None)
            return replace(series, prices=unadjusted)
    fields = [column.field for column in columns]
    prices = {Field.CLOSE: close}
    if Field.CLOSE not in fields and close.field is None:
        prices |= {f: columns[fields.index(f)] for f in _USUAL_ORDER if fields.count(f) == 1}
    return Series(close.series, prices)
