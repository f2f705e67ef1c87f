"""Which volatility index belongs to which market."""

from collections.abc import Iterable, Sequence

from volmon.market.identity import Market
from volmon.market.kinds import SeriesKind

# Each index's names, and the symbols or names of the markets that it speaks for.
_FOLLOWERS = {
    "vix": "gspc spx sp500 xsp spy ivv voo es=f mes=f",
    "vxn": "ndx nasdaq100 ixic nasdaq qqq qqqm nq=f mnq=f",
    "rvx": "rut russell2000 iwm rty=f",
    "vxd": "dji djx dowjones dia ym=f",
    "ovx": "cl=f wticrudeoil uso",
    "gvz": "gc=f gold gld iau",
    "v2txde v2tx vstoxx": "stoxx50e eurostoxx50",
    "indiavix": "nsei nifty50",
    "axvi": "axjo",
    "jniv": "n225 nikkei225",
    "vhsi": "hsi hangseng",
}
# The roots under which options on an index are listed.
OPTION_ROOTS = {
    root: symbol
    for symbol, roots in {
        "^GSPC": "SPX SPXW",
        "^NDX": "NDX NDXP",
        "^RUT": "RUT RUTW",
        "^VIX": "VIX VIXW",
        "^XSP": "XSP",
        "^DJX": "DJX",
        "^OEX": "OEX XEO",
    }.items()
    for root in roots.split()
}


def indices_among(markets: Iterable[Market]) -> list[Market]:
    return [each for each in markets if each.kind is SeriesKind.VOLATILITY_INDEX]


def volatility_index_of(market: Market, indices: Sequence[Market]) -> str | None:
    """The symbol of its own among these: as the config says, or else by their names."""
    if market.volatility_index:
        wanted = {_plain(market.volatility_index)}
    else:
        own = _names(market) if indices else set()
        found = (index for index, names in _FOLLOWERS.items() if own.intersection(names.split()))
        wanted = {*next(found, "").split()}
    return next((each.symbol for each in indices if wanted & _names(each)), None)


def _names(market: Market) -> set[str]:
    return {_plain(market.symbol), _plain(market.name)}


def _plain(label: str) -> str:
    return "".join(letter for letter in label.lower() if letter.isalnum() or letter == "=")
