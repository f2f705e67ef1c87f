"""What a symbol says about its market: a name, a calendar, a region and a kind."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from volmon.market.calendars import (
    EVERY_DAY,
    NEW_YORK_DAYS,
    TradingCalendar,
    exchange_code,
    get_calendar,
)
from volmon.market.kinds import SeriesKind
from volmon.market.symbols import key_of


class _Exchange(NamedTuple):
    city: str
    region: str
    suffixes: str  # of its Yahoo symbols


_EXCHANGES = {
    "XNYS": _Exchange("New York", "us", ""),
    "XTSE": _Exchange("Toronto", "ca", "TO V"),
    "XMEX": _Exchange("Mexico City", "mx", "MX"),
    "BVMF": _Exchange("São Paulo", "br", "SA"),
    "XLON": _Exchange("London", "uk", "L IL"),
    "XETR": _Exchange("Frankfurt", "eu", "DE"),
    "XFRA": _Exchange("Frankfurt", "eu", "F"),
    "XPAR": _Exchange("Paris", "eu", "PA"),
    "XAMS": _Exchange("Amsterdam", "eu", "AS"),
    "XBRU": _Exchange("Brussels", "eu", "BR"),
    "XLIS": _Exchange("Lisbon", "eu", "LS"),
    "XDUB": _Exchange("Dublin", "eu", "IR"),
    "XMAD": _Exchange("Madrid", "eu", "MC"),
    "XMIL": _Exchange("Milan", "eu", "MI"),
    "XSWX": _Exchange("Zurich", "eu", "SW"),
    "XWBO": _Exchange("Vienna", "eu", "VI"),
    "XSTO": _Exchange("Stockholm", "eu", "ST"),
    "XCSE": _Exchange("Copenhagen", "eu", "CO"),
    "XOSL": _Exchange("Oslo", "eu", "OL"),
    "XHEL": _Exchange("Helsinki", "eu", "HE"),
    "XWAR": _Exchange("Warsaw", "eu", "WA"),
    "XIST": _Exchange("Istanbul", "tr", "IS"),
    "XTAE": _Exchange("Tel Aviv", "il", "TA"),
    "XJSE": _Exchange("Johannesburg", "za", "JO"),
    "XTKS": _Exchange("Tokyo", "jp", "T"),
    "XHKG": _Exchange("Hong Kong", "hk", "HK"),
    "XSHG": _Exchange("Shanghai", "cn", "SS SZ"),
    "XKRX": _Exchange("Seoul", "kr", "KS KQ"),
    "XTAI": _Exchange("Taipei", "tw", "TW TWO"),
    "XSES": _Exchange("Singapore", "sg", "SI"),
    "XKLS": _Exchange("Kuala Lumpur", "my", "KL"),
    "XIDX": _Exchange("Jakarta", "id", "JK"),
    "XBKK": _Exchange("Bangkok", "th", "BK"),
    "XBOM": _Exchange("Mumbai", "in", "BO NS"),
    "XASX": _Exchange("Sydney", "au", "AX"),
    "XNZE": _Exchange("Wellington", "nz", "NZ"),
}


class _Known(NamedTuple):
    name: str
    calendar: str
    nicknames: str = ""  # what people call its files, besides its name and symbol
    kind: SeriesKind = SeriesKind.PRICE


_KNOWN = {
    "^GSPC": _Known("S&P 500", "XNYS", "spx"),
    "^DJI": _Known("Dow Jones", "XNYS", "djia dow"),
    "^IXIC": _Known("Nasdaq", "XNYS", "nasdaqcomposite"),
    "^NDX": _Known("Nasdaq-100", "XNYS"),
    "^RUT": _Known("Russell 2000", "XNYS"),
    "^NYA": _Known("NYSE Composite", "XNYS"),
    "^VIX": _Known("VIX", "XNYS", kind=SeriesKind.VOLATILITY_INDEX),
    "^GSPTSE": _Known("S&P/TSX Composite", "XTSE", "tsx"),
    "^MXX": _Known("IPC Mexico", "XMEX"),
    "^BVSP": _Known("Ibovespa", "BVMF", "bovespa"),
    "^FTSE": _Known("FTSE 100", "XLON", "ukx"),
    "^FTMC": _Known("FTSE 250", "XLON"),
    "^GDAXI": _Known("DAX", "XETR", "dax30 dax40"),
    "^STOXX50E": _Known("Euro Stoxx 50", "XETR", "stoxx50 sx5e"),
    "^FCHI": _Known("CAC 40", "XPAR", "cac"),
    "^AEX": _Known("AEX", "XAMS"),
    "^BFX": _Known("BEL 20", "XBRU"),
    "^IBEX": _Known("IBEX 35", "XMAD"),
    "FTSEMIB.MI": _Known("FTSE MIB", "XMIL"),
    "^SSMI": _Known("SMI", "XSWX"),
    "^N225": _Known("Nikkei 225", "XTKS", "nikkei nky"),
    "^HSI": _Known("Hang Seng", "XHKG"),
    "000001.SS": _Known("Shanghai Composite", "XSHG", "shanghai"),
    "^KS11": _Known("KOSPI", "XKRX"),
    "^TWII": _Known("TAIEX", "XTAI"),
    "^STI": _Known("Straits Times", "XSES"),
    "^BSESN": _Known("Sensex", "XBOM"),
    "^NSEI": _Known("Nifty 50", "XBOM", "nifty"),
    "^AXJO": _Known("S&P/ASX 200", "XASX", "asx200"),
    "^NZ50": _Known("S&P/NZX 50", "XNZE"),
    "BTC-USD": _Known("Bitcoin", EVERY_DAY),
    "ETH-USD": _Known("Ether", EVERY_DAY),
    "GC=F": _Known("Gold", NEW_YORK_DAYS),
    "CL=F": _Known("WTI crude oil", NEW_YORK_DAYS, "wti"),
    "BZ=F": _Known("Brent crude oil", NEW_YORK_DAYS, "brent"),
    "^IRX": _Known("US 13-week yield", NEW_YORK_DAYS, kind=SeriesKind.RATE),
    "^FVX": _Known("US 5-year yield", NEW_YORK_DAYS, kind=SeriesKind.RATE),
    "^TNX": _Known("US 10-year yield", NEW_YORK_DAYS, kind=SeriesKind.RATE),
    "^TYX": _Known("US 30-year yield", NEW_YORK_DAYS, kind=SeriesKind.RATE),
}
_SAMPLES = {"SAMPLE:SP500": "^GSPC", "SAMPLE:NASDAQ": "^IXIC"}

_CRYPTO = re.compile(r"[A-Z0-9]+-(USD|USDT|EUR|GBP|JPY|CAD|AUD|BTC|ETH)")
_YIELD_FUTURE = re.compile(r"(2YY|5YY|10Y|30Y)=F")
_VOLATILITY_INDEX = re.compile(r"\^(\w*VIX\w*|VX\w+|RVX|OVX|GVZ|EVZ|MOVE|AXVI|JNIV|VHSI)|V2TX\.DE")
_US_TICKER = re.compile(r"[A-Z]{1,5}(-[A-Z]{1,2})?")


@dataclass(frozen=True)
class Market:
    symbol: str
    name: str
    calendar: str | None = None
    region: str | None = None
    kind: SeriesKind = SeriesKind.PRICE
    volatility_index: str | None = None  # where the config names one

    @property
    def trading_calendar(self) -> TradingCalendar | None:
        """The calendar that `calendar` names."""
        return get_calendar(self.calendar) if self.calendar else None

    @property
    def hours(self) -> TradingCalendar | None:
        """Its calendar, if that says when it opens and closes."""
        calendar = self.trading_calendar
        return None if calendar and calendar.is_borrowed else calendar

    @property
    def exchange(self) -> str | None:
        """The calendar whose hours it probably keeps, even if it has none to find gaps by."""
        known = _guess(self.symbol)
        nearby = (code for code, exchange in _EXCHANGES.items() if exchange.region == self.region)
        return self.calendar or (known and known.calendar) or next(nearby, None)

    @property
    def city(self) -> str:
        """Where it trades, as in "follows New York"; its name if that is not known."""
        known = _guess(self.symbol)
        exchange = _EXCHANGES.get(self.calendar or (known and known.calendar) or "")
        return exchange.city if exchange else self.name


def calendar_code(name: str) -> str:
    """`exchange_code`, which for a common exchange need not import every exchange's rules."""
    return name.upper() if name.upper() in (*_EXCHANGES, NEW_YORK_DAYS) else exchange_code(name)


def describe_market(
    symbol: str,
    *,
    name: str | None = None,
    calendar: str | None = None,
    region: str | None = None,
    kind: SeriesKind | None = None,
    from_file: bool = False,
    volatility_index: str | None = None,
) -> Market:
    """A market, with whatever is not given filled in from its symbol.

    A file's symbol is only a label. It may suggest a name and a region, but a wrong calendar
    would invent gaps, so that takes an exact known symbol.

    >>> describe_market("7203.T").calendar, describe_market("sp500", from_file=True).calendar
    ('XTKS', None)
    """
    code = _SAMPLES.get(key_of(symbol), key_of(symbol))
    exact = _KNOWN.get(code)
    known = exact or (_guess(symbol) if from_file else None)
    if calendar:
        calendar = calendar_code(calendar)
    elif exact:
        calendar = exact.calendar
    elif not from_file:
        calendar = _yahoo_calendar(code)
    exchange = _EXCHANGES.get(calendar or (known and known.calendar) or "")
    return Market(
        symbol=symbol,
        name=name or (known.name if known else symbol),
        calendar=calendar,
        region=region.lower() if region else (exchange.region if exchange else None),
        kind=kind or (known.kind if known else _yahoo_kind(code)),
        volatility_index=volatility_index,
    )


def _yahoo_kind(symbol: str) -> SeriesKind:
    if _YIELD_FUTURE.fullmatch(symbol):
        return SeriesKind.RATE
    return SeriesKind.VOLATILITY_INDEX if _VOLATILITY_INDEX.fullmatch(symbol) else SeriesKind.PRICE


def _yahoo_calendar(symbol: str) -> str | None:
    if _CRYPTO.fullmatch(symbol):
        return EVERY_DAY
    if symbol.endswith("=F"):
        return NEW_YORK_DAYS
    if _US_TICKER.fullmatch(symbol):
        return "XNYS"
    suffix = symbol.rpartition(".")[2] if "." in symbol else None
    codes = (code for code, exchange in _EXCHANGES.items() if suffix in exchange.suffixes.split())
    return next(codes, None)


def _guess(label: str) -> _Known | None:
    """The known market that a label such as "S&P_500" or "nikkei225" stands for."""
    return _BY_LABEL.get(_letters(label))


def _letters(label: str) -> str:
    return "".join(filter(str.isalnum, label.lower()))


_BY_LABEL = {
    _letters(label): known
    for symbol, known in _KNOWN.items()
    for label in (symbol, known.name, *known.nicknames.split())
}
