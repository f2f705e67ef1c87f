"""A run's view of some markets, made from bars without a store or a feed."""

from datetime import UTC, datetime, timedelta

from volmon.analysis.across import across_markets
from volmon.analysis.daily import analyze_market
from volmon.market.catalogue import load_catalogue
from volmon.prices.checks.check import check_bars
from volmon.prices.feed import FeedState, FeedStatus
from volmon.risk.instruments import Exposure
from volmon.view import MarketView, MonitorView

MADE_AT = datetime(2008, 9, 15, 22, 30, tzinfo=UTC)


def monitor_view(bars, *, lead=None, feeds=None, exposures=None, made_at=MADE_AT, as_of=None):
    """`bars` maps each Market, the lead first, to its raw bars or None. The rest go by symbol."""
    analyses, lead_analysis = {}, None
    held = {market: Exposure(market.kind, (exposures or {}).get(market.symbol)) for market in bars}
    for market, raw in bars.items():
        if raw is not None:
            checked = check_bars(raw, market.trading_calendar, market.kind)
            analyses[market] = analyze_market(checked, lead=lead_analysis, tail=held[market].tail)
            if market.symbol == lead:
                lead_analysis = analyses[market]
    fresh = FeedStatus(FeedState.FRESH)
    return MonitorView(
        markets=tuple(
            MarketView(
                market,
                (feeds or {}).get(market.symbol, fresh),
                analyses.get(market),
                held[market],
            )
            for market in bars
        ),
        across=across_markets(analyses, lead),
        catalogue=load_catalogue(),
        made_at=made_at,
        stale_at=made_at + timedelta(days=1),
        as_of=as_of,
        lead=lead,
    )
