"""What a column's heading says it holds, in the words of many vendors and languages."""

import re
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from volmon.sources.tables.cells import folded, name_set


class Field(StrEnum):
    DATE = "date"
    SYMBOL = "symbol"
    OPEN = "open"
    HIGH = "high"
    LOW = "low"
    CLOSE = "close"
    ADJUSTED = "adjusted close"
    PREVIOUS = "previous close"
    RETURN = "return"
    OTHER = "other"  # known not to be a price


PRICE_FIELDS = (Field.OPEN, Field.HIGH, Field.LOW, Field.CLOSE, Field.ADJUSTED)

# For each field, its names from the surest to the vaguest. Case, accents and punctuation are
# ignored, so "Adj. Close**" and <ADJ_CLOSE> are both adjclose.
_ALIASES = {
    Field.DATE: (
        "date dates tradedate tradingdate tradingday exchangedate pricedate observationdate "
        "effectivedate asofdate caldt dlycaldt datadate dtyyyymmdd yyyymmdd datum data fecha dato "
        "päivä päivämäärä tarih tanggal ngày handelstag séance дата 日付 年月日 日期 交易日期 날짜 "
        "일자 ημερομηνία تاريخ תאריך",
        "datetime timestamp dateandtime snappedat opentime timeopen gmttime localtime unix dt ds "
        "zeitstempel timeperiod",
        "time day tag zeit jour dia giorno period t",
    ),
    Field.SYMBOL: (
        "symbol symbols ticker tickers tic ric tscode symbole simbolo kürzel тикер 代码",
        "code isin instrument security permno stock asset pair series seriesid indexname",
        "name id market company nom nombre nome",
    ),
    Field.OPEN: (
        "open opening pxopen openprc o eröffnung eröffn eroeffnung eröffnungskurs erster "
        "ouverture ouv apertura abertura otwarcie öppning öppen öppningskurs åbning åben åpning "
        "avaus açılış pembukaan mở откр открытие 始値 开盘 开盘价 開盤 開盤價 開市 시가 오픈 "
        "άνοιγμα",
    ),
    Field.HIGH: (
        "high highest pxhigh askhi h max maximum hoch höchst höchstkurs tageshoch haut plushaut "
        "máximo máxima massimo hoog hoogste najwyższy maks högsta högst høj høy ylin yüksek "
        "tertinggi cao макс максимум 高値 高 最高 最高价 最高價 고가 υψηλό",
    ),
    Field.LOW: (
        "low lowest pxlow bidlo l min minimum tief tiefst tiefstkurs tagestief bas plusbas mínimo "
        "mínima laag laagste najniższy lägsta lägst lav alin düşük terendah thấp мин минимум 安値 "
        "低 最低 最低价 最低價 저가 χαμηλό",
    ),
    Field.CLOSE: (
        "close closing closelast pxlast pxclose trdprc1 dlyclose prccd schluss schlusskurs clôture "
        "fermeture cierre fechamento chiusura slot slotkoers zamknięcie stängning stängningskurs "
        "slutkurs sluttkurs lukkekurs päätös päätöskurssi kapanış закрытие 終値 收盘 收盘价 收盤 "
        "收盤價 收市 종가 κλείσιμο",
        "settle settlement pxsettle",
        "last lastsale lasttrade ltp zuletzt letzter letzterkurs dernier último laatste ostatnio "
        "senaste sidste siste viimeisin şimdi terakhir lầncuối τελευταία",
        "price prc kurs preis cours prix precio preço prezzo koers cena fiyat цена",
        "c value wert valeur valor valore obsvalue level indexlevel indexvalue nav rate yield",
    ),
    Field.ADJUSTED: (
        "adjclose adjustedclose closeadj closeadjusted adjusted adj adjustedclosing "
        "bereinigterschlusskurs adjschluss clôtureajustée cierreajustado fechamentoajustado "
        "chiusuraaggiustata 調整後終値",
    ),
    Field.PREVIOUS: (
        "previous prev previousclose prevclose preclose priorclose prevclosing previousclosing "
        "pxyestclose prvsclsgpric vortag vortagesschluss veille anterior cierreanterior "
        "fechamentoanterior 前收盘 前收盘价 前收 昨收 昨收盘 昨收价 昨日收盤價 前日終値 전일종가",
    ),
    Field.RETURN: (
        "return returns ret dlyret dailyreturn dailyreturns logreturn logreturns simplereturn "
        "sprtrn vwretd ewretd rendite rendement retorno pctchange changepct changepercent "
        "percentchange",
        "change chg netchange netchg pctchg var variation variación änderung veränderung 涨跌幅 "
        "涨跌额 漲跌 漲跌幅 漲跌價差 前日比 등락률",
    ),
    Field.OTHER: (
        "volume vol pxvolume totalvolume tickvol volumen wolumen volym hacim umsatz stücke stuecke "
        "объём 出来高 成交量 交易量 거래량 sharestraded turnover marketcap openint openinterest "
        "dividends stocksplits capitalgains net year month week weekday no nr row",
    ),
}
_VAGUE_CLOSE = 4  # a name of this rank could as well be a ticker's or another figure's

# Words that add nothing, as in "Close Price", "Cours de clôture" and "Open (USD)".
_PADDING = name_set(
    "price prices px value index daily official kurs cours precio preco prezzo de di "
    "day usd eur gbp jpy chf inr utc gmt"
)
# Words that make it another figure, as in "AAPL Prev Close" and "Close time".
_NOT_THE_PRICE = name_set("prev previous prior change chg pct return time date interest volume")
_WORDS = re.compile(r"[^\W_]+")
_JOINTS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?i:(?=price$))")  # closePrice, CLOSEPRICE
_SEPARATORS = " ._-:,/'\"()[]"


class Meaning(NamedTuple):
    field: Field
    rank: int  # 0 for the surest names
    series: str = ""  # the rest of a heading such as AAPL.Close

    @property
    def is_vague_close(self) -> bool:
        return self.field is Field.CLOSE and self.rank == _VAGUE_CLOSE


def name_key(text: str) -> str:
    """A name without case, accents or punctuation.

    >>> name_key("^GSPC"), name_key("Adj. Close**")
    ('gspc', 'adjclose')
    """
    return "".join(_WORDS.findall(folded(text)))


def find_name(wanted: str, names: Iterable[str]) -> str | None:
    """The one name that is meant, spelled exactly or else loosely.

    >>> find_name("gspc", ["^GSPC", "^IXIC"]), find_name("SPX", ["SPX Index", "NDX Index"])
    ('^GSPC', 'SPX Index')
    """
    known, key = set(names), name_key(wanted)
    if wanted in known:
        return wanted
    alike = [name for name in known if name_key(name) == key]
    alike = alike or [name for name in known if name_key(name.partition(" ")[0]) == key]
    return alike[0] if key and len(alike) == 1 else None


_MEANINGS = {
    name_key(name): Meaning(field, rank)
    for field, ranks in _ALIASES.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning | None:
    """What the heading names, or None if it is not a known name.

    >>> [meaning_of(h).field.value for h in ("<CLOSE>", "Máxima", "5. adjusted close", "+/- %")]
    ['close', 'high', 'adjusted close', 'return']
    >>> meaning_of("AAPL.Low").series, meaning_of("preClosePrice").field.value
    ('AAPL', 'previous close')
    """
    if len(heading) > 80:
        return None
    # Alpha Vantage numbers its headings, and pandas those that repeat.
    heading = re.sub(r"^\d[a-z]?\. |\.\d+$", "", heading)
    if "%" in heading:
        return Meaning(Field.RETURN, rank=0)
    words = _WORDS.findall(folded(heading))
    known = _look_up(words) or _look_up(_WORDS.findall(folded(_JOINTS.sub(" ", heading))))
    if known or len(words) < 2:
        return known
    if words[0] == "date" and "(" in heading:  # Date (dd/mm/yyyy)
        return Meaning(Field.DATE, rank=0)
    if qualified := _qualified(heading):
        return Meaning(Field.OTHER, rank=0) if _NOT_THE_PRICE.intersection(words) else qualified
    return None


def field_of(heading: str) -> Field | None:
    meaning = meaning_of(heading)
    return meaning.field if meaning else None


def _look_up(words: list[str]) -> Meaning | None:
    bare = [word for word in words if word not in _PADDING]
    without_currency = [word for word in words if word == "price" or word in bare]
    keys = ("".join(each) for each in (words, bare, without_currency))
    return next((_MEANINGS[key] for key in keys if key in _MEANINGS), None)


def _qualified(heading: str) -> Meaning | None:
    """A sure name of a price at either end of a heading, with the series' name at the other."""
    words = list(_WORDS.finditer(heading))
    for size in range(min(3, len(words) - 1), 0, -1):
        ends = (
            (words[-size:], heading[: words[-size].start()]),
            (words[:size], heading[words[size - 1].end() :]),
        )
        for name, rest in ends:
            known = _look_up([folded(word[0]) for word in name])
            # A single letter, such as the L of VOD.L, is part of a ticker.
            if known and known.rank == 0 and known.field in PRICE_FIELDS and len(name[-1][0]) > 1:
                return known._replace(series=rest.strip(_SEPARATORS))
    return None
