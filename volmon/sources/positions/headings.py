"""What each column of a positions table holds, and in which unit."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from volmon.market.currencies import currency_in
from volmon.sources.tables.cells import folded, name_set, shown

# Where a table has several of a field's headings, the earliest here is read.
_HEADINGS = {
    "symbol": "symbol ticker tickersymbol stocksymbol symbolcusip tradingsymbol holdingticker "
    "stockticker securitysymbol symbole simbolo epic tidm symbolisin code instrument "
    "financialinstrument contract",
    "isin": "isin isincode codeisin cusip sedol wkn securityid identifier",
    "quantity": "quantity qty shares units position pos netposition netqty netquantity contracts "
    "sharesheld unitsheld quantityheld numberofshares noofshares sharesprnamount sshprnamt "
    "sharespar sharesparvalue sharescontracts nominal face facevalue par parvalue holding "
    "holdings quantityavailable anzahl stuck stucknominal bestand quantite cantidad aantal antal "
    "volym availunits",
    "value": "value marketvalue mktval mktvalue marketval mv currentvalue positionvalue totalvalue "
    "currentmarketvalue holdingvalue curval presentvalue valuation fairvalue wert kurswert "
    "marktwert valeur valorisation valor waarde marknadsvarde markvalue",
    "notional": "exposure netexposure notional notionalvalue notionalexposure",
    "dv01": "dv01",
    "weight": "weight weighting weights allocation portfolioweight targetweight ofnav "
    "ofnetassets ofportfolio ofaccount ofassets offund",
    "price": "price lastprice currentprice marketprice mktprice markprice mark closeprice "
    "closingprice close last ltp shareprice unitprice pricepershare settlementprice kurs "
    "aktuellerkurs cours precio slotkoers closing",
    "multiplier": "multiplier mult contractmultiplier contractsize pointvalue lotsize",
    "duration": "duration modifiedduration modduration effectiveduration",
    "currency": "marketcurrency tradingcurrency pricecurrency instrumentcurrency currency ccy "
    "marketpricecurrency currencyprimary currencycode curr cur wahrung devise divisa valuta",
    "value_currency": "valuecurrency marketvaluecurrency",
    "hedged": "hedged hedge",
    "side": "side longshort ls direction buysell bs positionside longorshort",
    "type": "type securitytype sectype instrumenttype assettype producttype investmenttype",
    "class": "assetclass assetcategory securitytypedescription holdingtype category",
    "description": "description name securityname securitydescription investmentname "
    "instrumentname holdingname issuer nameofissuer company product security bezeichnung",
    "date": "asof asofdate reportdate positiondate valuationdate businessdate holdingsdate "
    "snapshotdate effectivedate date datum",
    "opened": "tradedate purchasedate dateacquired acquired acquisitiondate opendate opendatetime "
    "opentime lotdate",
    "right": "putcall callput putorcall callorput optiontype right cp",
    "strike": "strike strikeprice exerciseprice",
    "expiry": "expiry expiration expirydate expirationdate exp expdate expires",
    "underlying": "underlying underlyingsymbol underlyingticker underlier",
    "implied_volatility": "impliedvolatility impliedvol implvol implvolatility impvol ivol iv",
    "amount": "amount balance cashbalance",
}
_FIELDS = {
    name: (field, rank)
    for field, names in _HEADINGS.items()
    for rank, name in enumerate(names.split())
}
AMOUNTS = ("value", "quantity", "notional", "dv01", "weight")
NUMBERS = (*AMOUNTS, "price", "multiplier", "duration")
_SPELT_OUT = ("symbol", "value", "quantity", "currency", "hedged", "side", "multiplier", "duration")
_SCALES = {
    word: scale
    for scale, words in {
        1e3: "k 000 000s 1000 1000s x1000 thousand thousands tsd",
        1e6: "m mm mn mln mio million millions",
        1e9: "bn billion billions",
    }.items()
    for word in words.split()
}
_PERCENT = name_set("% pct percent percentage")
_FILLERS = name_set("in x s base local p pence")
_WORDS = re.compile(r"%|[^\W_]+")
_CAPITALS = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=USD|EUR|GBP|CHF|JPY)(?=[a-z0-9])")
_SHORTS_APART = re.compile("short(s|qty|quantity|shares|position|(market)?value|exposure)?")


class Heading(NamedTuple):
    text: str
    name: str  # its letters, without any unit
    field: str = ""
    rank: int = 0
    scale: float = 1.0
    currency: str | None = None  # a code, or "$", "local" or "base"
    is_understood: bool = True


def words_of(text: str) -> list[str]:
    return _WORDS.findall(folded(text[:200]))


@lru_cache(maxsize=4096)
def read_heading(text: str) -> Heading:
    """
    >>> read_heading("Market Value (USD m)")[2:6], read_heading("Exposure (%)").field
    (('value', 1, 1000000.0, 'USD'), 'weight')
    """
    if (whole := "".join(words_of(text))) in _FIELDS:
        return Heading(text, whole, *_FIELDS[whole], currency=currency_in(text))
    spaced = _CAPITALS.sub(" ", text.replace(",000", "000"))
    words = words_of(spaced)
    named = [w for w in words if not (w in _SCALES or w in _PERCENT | _FILLERS or currency_in(w))]
    name = "".join(named)
    field, rank = _FIELDS.get(name, ("", 0))
    if not field and "(" in text:  # Qty (Quantity) is understood; Value (lakhs) is not
        outside, inside = (read_heading(part.replace("(", " ")) for part in text.split("(", 1))
        is_known = outside.field == inside.field or outside.field not in AMOUNTS
        return outside._replace(text=text, rank=outside.rank + 99, is_understood=is_known)
    if _PERCENT.intersection(words) and field == "implied_volatility":
        return Heading(text, name, field, rank, 0.01)
    if _PERCENT.intersection(words):
        is_share = field in AMOUNTS or name in ("", "nav", "netassets", "portfolio")
        return Heading(text, name, "weight" if is_share else "", rank, 0.01)
    scale = next((_SCALES[word] for word in words if word in _SCALES), 1.0)
    currency = currency_in(spaced) or next((w for w in words if w in ("local", "base")), None)
    return Heading(text, name, field, rank, scale, "GBp" if {"p", "pence"} & {*words} else currency)


def fields_of(texts: Sequence[str]) -> set[str]:
    return {read_heading(text).field for text in texts if text[:1] and not text[0].isdigit()} - {""}


def holds_positions(fields: set[str]) -> bool:
    return bool(fields & {"symbol", "isin"} and fields & {*AMOUNTS})


def choose_columns(headings: Sequence[Heading]) -> dict[str, int]:
    """The column of each field. Raises ValueError, with words that follow the line's number."""
    columns: dict[str, int] = {}
    # A value in a named currency is surer than one in each line's own.
    order = [(not h.is_understood, h.currency in (None, "local"), h.rank) for h in headings]
    for column in sorted(range(len(headings)), key=order.__getitem__):
        heading = headings[column]
        first = headings[chosen := columns.setdefault(heading.field, column)]
        if heading.field in AMOUNTS and chosen != column and first[1:] == heading[1:]:
            raise ValueError(f"has two columns of {heading.field}; rename the one that is not held")
        if not first.is_understood or _SHORTS_APART.fullmatch(heading.name):
            raise ValueError(
                f"has the heading {shown(heading.text)}, whose meaning is not known; give one "
                "column of amounts, negative for a short, under a heading such as Value (USD m)"
            )
    for heading in headings:
        # Passing over a misspelt heading would quietly change the risk.
        missing = [field for field in _SPELT_OUT if field not in columns]
        if not heading.field and (near := get_close_matches(heading.name, missing, 1, 0.85)):
            raise ValueError(f"has the heading {shown(heading.text)}; did you mean {near[0]}?")
    # An amount is money to some and units to others, so it is whichever the table lacks.
    if "amount" in columns and len(lacking := {"value", "quantity"} - {*columns}) == 1:
        columns[lacking.pop()] = columns["amount"]
    if "value" not in columns and "notional" in columns:
        columns["value"] = columns["notional"]
    return columns
