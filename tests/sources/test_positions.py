"""Positions files as people save them."""

import json
from dataclasses import asdict
from datetime import date

import openpyxl
import pandas as pd
import pytest

from volmon.errors import InputError
from volmon.sources.positions import frame_positions, read_positions

CLEAN = [("^GSPC", 5_000_000), ("DAX", -2_000_000.5)]


def listing(tmp_path, content, **options):
    path = tmp_path / "positions.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_positions(path, **options)


def read(tmp_path, content, **options):
    return listing(tmp_path, content, **options).positions


def values(positions):
    positions = getattr(positions, "positions", positions)
    return [(position.symbol, position.value) for position in positions]


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "positions.xlsx")
    return tmp_path / "positions.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        "symbol,value\n^GSPC,5000000\nDAX,-2000000.5",
        "\ufeffSymbol , Value\r\n ^GSPC , 5e6\r\n\r\nDAX,−2000000.50\r\n,\r\n",
        'symbol,value\n^GSPC,"$5,000,000.00"\nDAX,"(2,000,000.50)"\n',
        "sep=;\nTicker;Market value (EUR);Notiz\n^GSPC;5.000.000;Größe\nDAX;-2.000.000,5;\n".encode(
            "cp1252"
        ),
        "symbol\tvalue\n^GSPC\t5 000 000\nDAX\t2 000 000,50-\n".encode("utf-16"),
        "Fund, as of 2024-01-31\n\n,value,symbol\n0,5000000,^GSPC\n1,-2000000.5,DAX\n",
        "symbol,value\n# long\n^GSPC,5000000\nsymbol,value\nDAX,-2000000.5\nTotal,2999999.5\n",
        "symbol,side,value\n^GSPC,Long,5000000\nDAX,SHORT,2000000.5\n,,2999999.5\n",
        "symbol,quantity,value,hedged\n^GSPC,,5000000,\nDAX,N/A,-2000000.5\n",
    ],
)
def test_each_way_of_saving_gives_the_same_positions(tmp_path, content):
    assert values(read(tmp_path, content)) == CLEAN


def test_a_workbook_is_read_from_the_sheet_that_has_positions(tmp_path):
    rows = [["My fund"], [], ["symbol", "value"], *CLEAN]
    assert values(read_positions(workbook(tmp_path, notes=[["symbol"]], fund=rows))) == CLEAN

    path = workbook(tmp_path, old=[["symbol", "value"], ["A", 1]], fund=rows)
    assert values(read_positions(path, sheet="FUND")) == CLEAN
    with pytest.raises(InputError, match="several sheets hold positions: old, fund"):
        read_positions(path)


def test_a_frame_is_read_as_a_file_is():
    frame = pd.DataFrame(CLEAN, columns=["Symbol", "Value"])
    assert values(frame_positions(frame)) == CLEAN
    assert values(frame_positions(frame.set_index("Symbol"))) == CLEAN


def test_quantities_currencies_and_hedges_are_read(tmp_path):
    (share,) = read(tmp_path, "symbol,qty,ccy,hedged\nVOD.L,-1.125,GBp,Yes\n")

    assert (share.value, share.quantity, share.currency, share.hedged) == (0, -1.125, "GBp", True)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "no line holds the headings"),
        ("A,100\nB,200\n", "no line holds the headings"),
        ("symbol,value\n", "no positions"),
        ("symbol,value\nA,1\nB,lots\n", 'line 3 has the value "lots"'),
        ("symbol,value\nA,1.5m\n", "line 2 has the value"),
        ("symbol,value\nA,60%\n", "line 2 has the value"),
        ("symbol,value\nA,inf\n", "line 2 has no value"),
        ("symbol,value\nA,1e300\n", "line 2 has the value"),
        ("symbol,value\nA,\n", "line 2 has no value"),
        ("symbol,value\nA,#N/A\n", "line 2 has no value"),
        ("symbol,value\nA,1\n,5\n", "line 3 has no symbol"),
        ("symbol,value\nA,1,000,000\n", "line 2 has more cells"),
        ("symbol,value\nA,1000,5\n", "line 2 has more cells"),
        ("symbol,value,note\nA,1,000,\n", "line 2 has more cells"),
        ("symbol,value,\nA,1,000\n", "line 2 has more cells"),
        ("symbol;value\nA;5.000\n", "line 2 .* thousands or decimals"),
        ("symbol,value,dv01\nA,1,2\n", "line 2 has both"),
        ("symbol,value,Value\nA,1,2\n", "line 1 has two columns of value"),
        ("symbol,value,exposure\nA,1,2\n", "line 2 has a value and an exposure that differ"),
        ("symbol,value (lakhs)\nA,1\n", "line 1 .* meaning is not known"),
        ("symbol,value,short value\nA,1,2\n", "line 1 .* meaning is not known"),
        ("symbol,quantity,value\nA,-1,2\n", "line 2 has a negative quantity"),
        ("symbol,value\nA,1\n#NAME?,5\n", "line 3 .* spreadsheet error"),
        ("symbol,value\nA,1\n#REF!,#REF!\n", "line 3 .* spreadsheet error"),
        ("symbol,value\nA,1\n#BEZUG!\n", "line 3 .* spreadsheet error"),
        ("symbol,value\nA,1\nB,#####\n", "line 3 .* spreadsheet error"),
        ("symbol,quantity,multiplier\nA,1,#VALUE!\n", "line 2 has no multiplier"),
        ("symbol,value\nA,1\n\nBitcoin,lots\nB,2\n", "line 4 has the value"),
        ("symbol,value\nA,1\nBRK B\n", "line 3 has no value"),
        ("symbol,type,quantity\nA,futur,1\n", 'line 2 has the type "futur"'),
        ("symbol,type,quantity\nA,future,1\n", "line 2 is a future of unknown size"),
        ("symbol,type,value\nA,Equity Swap,1\n", "line 2 holds A, a derivative"),
        ("symbol,asset class,quantity\nAGG,Fixed Income,1\n", "line 2 may be a bond or a fund"),
        ("symbol,quantity,type\nAAA,10,Cash\n", "line 2 .* the account's type"),
        ("symbol,quantity\nNOK,10\n", "line 2 has NOK, a currency and a ticker"),
        ("symbol,weight\nA,2\nB,3\n", "fractions or per cents"),
        ("symbol,weight (%)\nA,0.6\nB,0.4\n", "fractions or per cents"),
        ("symbol,quantity,date\nA,1,2023-01-05\nB,2,2023-06-01\n", "several dates"),
        ("date,symbol,value\n01/02/2024,A,1\n02/01/2024,A,2\n", "which is the latest"),
        ("date,symbol,side,qty,price\n2024-01-05,A,Buy,1,9\n", "list of trades"),
        ("Action,Ticker,No. of shares\nMarket sell,A,1\n", "list of trades"),
        ("Trade Date,Symbol,Quantity,Price\n2024-01-05,A,-1,9\n", "list of trades"),
        ("symbol,value\nA,1\n\nname,shares\nPension fund,5\n", "line 4 heads another table"),
        ("symbol,qty\nA,1\n\nsymbol,qty,dividend\nA,1,2\n", "line 4 .* the same symbols"),
        ("level,symbol,qty\nSummary,A,5\nLot,A,1\nLot,A,2\n", "line 2 .* sum of its lots"),
        ("symbol,value,curency\nA,1,EUR\n", "line 1 .* did you mean currency"),
        ("symbol,value,currency\nA,1,euros\n", "line 2 has a currency"),
        ("symbol,value,hedged\nA,1,50%\n", "line 2 .* write true or false"),
        ("symbol,value,side\nA,-1,long\n", "line 2 is long"),
        ("symbol,value\n" + "A,1\n" * 5001, "line 5002 is past the limit of 5,000"),
    ],
    ids=lambda text: text[:40],
)
def test_a_bad_file_is_refused_by_its_name_and_line(tmp_path, content, complaint):
    with pytest.raises(InputError, match=f"positions.csv: .*{complaint}"):
        read(tmp_path, content)


def held(positions):
    """Each line in brief: its type if no share, symbol, amount and any multiplier."""
    return "; ".join(
        f"{p.type} {p.symbol} ".removeprefix("share ")
        + (f"{p.quantity:g}u" if p.quantity else f"{p.weight:.0%}" if p.weight else f"{p.value:g}")
        + (f" x{p.multiplier:g}" if p.multiplier else "")
        for p in positions
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        # Units
        ("symbol,MV (000s)\nA,1.5", "A 1500"),
        ("symbol,Market Value $m\nA,0.5", "A 500000"),
        ("symbol,market_value_usd_k\nA,2", "A 2000"),
        ("symbol,Value (USD'000)\nA,2", "A 2000"),
        ("symbol,Value (USDm)\nA,0.2", "A 200000"),
        ("symbol,Qty (Quantity),Mkt Val (Market Value)\nA,2,7", "A 2u"),
        ("symbol,% of NAV\nA,60\nB,-40", "A 60%; B -40%"),
        ("symbol,weight\nA,0.6\nB,0.4", "A 60%; B 40%"),
        ("symbol,weight\nA,99.5\nB,1", "A 100%; B 1%"),
        ("symbol,weight\nA,2%\nB,3%\nTotal,5%", "A 2%; B 3%"),
        # Sides
        ("symbol,L/S,qty\nA,L,1\nB,S,2", "A 1u; B -2u"),
        ("symbol,Book,qty\nA,Long,1\nB,Short,2", "A 1u; B -2u"),
        ("symbol,type,qty\nA,Long,1\nB,Short,2", "A 1u; B -2u"),
        ("symbol,Position\nA,1\nB,-2", "A 1u; B -2u"),
        ("symbol,Term,Rating,qty\nA,Long,Buy,1\nB,Short,Sell,2", "A 1u; B 2u"),
        ("symbol,value\nLong positions\nA,1\nShort positions\nB,2", "A 1; B -2"),
        ("Shorts\nsymbol,value\nB,2", "B -2"),
        # Cash
        ("symbol,value\nA,1\nUSD,2\nCash (EUR),3", "A 1; cash USD 2; cash EUR 3"),
        ("symbol,qty,price\nCASH,10,50\nUSD,10,60", "CASH 10u; USD 10u"),
        ("symbol,type,qty\nEUR,cash,5\nEUR,forward,-5", "cash EUR 5u; forward EUR -5u"),
        ("symbol,name,value\n,Cash,5\nPending Activity,,-1", "cash cash 5; cash cash -1"),
        ("symbol,qty,type\nA,1,Cash\nB,2,Margin", "A 1u; B 2u"),
        ("symbol,qty,price,value\nVMFXX,5,1,5", "cash cash 5"),
        ("symbol,type,value\nA,,1\nHSBC,cash,5", "A 1; cash cash 5"),
        ("Total cash:,250\n\nsymbol,value\nA,1\nTotal,1", "A 1; cash cash 250"),
        ("symbol,value\nA,1\n\nCurrency,Balance\nEUR,5", "A 1; cash EUR 5u"),
        # Futures and bonds
        ("symbol,Contracts,Contract Size\nES,-2,50", "future ES -2u x50"),
        ("symbol,type,qty,price,notional\nES,FUT,2,2000,200000", "future ES 2u x50"),
        ("symbol,type,qty,price,value\nT,Fixed Income,10000,98,9850", "bond T 10000u x0.01"),
        ("symbol,type,qty,price,value\nAGG,Fixed Income,100,98,9800", "AGG 100u x1"),
        ("symbol,type,qty\nAGG,Bond ETF,100", "AGG 100u"),
        ("symbol,name,value\nQYLD,NASDAQ 100 COVERED CALL ETF,5", "QYLD 5"),
        # Lots, days and other tables
        ("symbol,acquired,qty\nA,Various,3\nA,2020-01-02,1\n,2021-01-04,2", "A 3u"),
        ("symbol,acquired,qty\nA,2020-01-02,1\nA,2021-01-04,2", "A 1u; A 2u"),
        ("symbol,qty\nA,3\n01/02/2020,1\n01/04/2021,2\nB,1", "A 3u; B 1u"),
        ("as of,symbol,qty\n3/15/24,A,3\n3/14/24,A,1\n3/14/24,B,1", "A 3u"),
        ("symbol,qty\nA,1\n\nTrade Date,Symbol,Qty,Price\n2024-01-05,B,5,9", "A 1u"),
        ("symbol,qty\nA,1\n\nsymbol,gain,value\nA,5,9", "A 1u"),
        ("symbol,value\nA,1\n\nSector,Value\nBanks,1", "A 1"),
        ("symbol,qty\nA,1\n\nFutures\nsymbol,qty,mult\nES,2,50", "A 1u; future ES 2u x50"),
        ("symbol,value\nA,1\nPrices may be delayed by some minutes, or more\nSource: us", "A 1"),
        (
            "Statement,Header,Field\nOpen Positions,Header,Symbol,Quantity\n"
            "Open Positions,Data,A,1\nOpen Positions,Total,,1\nTransfers,Header,Symbol,Qty\n"
            "Transfers,Data,B,5\nCash Report,Data,Ending Cash,Base Currency Summary,9\n"
            "Cash Report,Data,Ending Cash,EUR,7",
            "A 1u; cash EUR 7u",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_a_layout_is_read_as_its_owner_means_it(tmp_path, content, expected):
    found = listing(tmp_path, content)

    assert (held(found.positions), found.disagreement) == (expected, None)


def test_a_file_tells_its_date_total_and_what_was_skipped(tmp_path):
    content = (
        '"Positions as of 09:13 PM ET, 03/15/2024"\nsymbol,desk,value\nA,Core,60\nSubtotal,,60\n'
        "B,Hedges,-20\nSubtotal,,-20\nGrand total,,40\nNAV,,90\n"
    )
    found = listing(tmp_path, content)

    assert (found.day, found.total, found.nav) == (date(2024, 3, 15), 40, 90)
    assert [number for number, _ in found.skipped] == [1, 4, 6, 7, 8]
    assert found.positions[1].columns == (("desk", "Hedges"),)
    assert json.loads(json.dumps(asdict(found.positions[0])))["type"] == "share"


def test_a_total_that_disagrees_is_described_beside_the_lines(tmp_path):
    found = listing(tmp_path, "symbol,value\nA,60000\nB,15000\nTotal,100000\n")

    assert values(found) == [("A", 60_000), ("B", 15_000)]
    assert "line 4 gives a total of 100,000.00, but the positions add up to 75,000.00" in (
        found.disagreement
    )
