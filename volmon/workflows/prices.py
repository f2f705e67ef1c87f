"""Looking at a market's stored prices, and the user's decisions about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd

from volmon.config import Config
from volmon.errors import InputError
from volmon.prices.ledger.agreement import differing
from volmon.prices.ledger.holds import Cause, Hold
from volmon.prices.ledger.revisions import Change, Revision, Use, in_use, series_of
from volmon.prices.ledger.stored import accepting
from volmon.sources.settings import MarketSettings
from volmon.store.prices import MarketPrices
from volmon.store.state import Store, open_snapshot, open_store
from volmon.workflows.monitoring.watch import stored_series
from volmon.workflows.survey import with_added_markets


@dataclass(frozen=True, eq=False)
class PriceHistory:
    settings: MarketSettings
    prices: MarketPrices
    revisions: Sequence[Revision]
    held: pd.DataFrame


def read_history(config: Config, symbol: str) -> PriceHistory:
    settings = with_added_markets(config).market(symbol)
    with open_snapshot(config.state_dir) as store:
        return _history(store, settings)


def accept(config: Config, symbol: str, now: datetime) -> tuple[Revision, PriceHistory]:
    """Take the held prices as right. Returns the revision that does so, and the result."""
    settings = with_added_markets(config).market(symbol)
    with open_store(config.state_dir) as store:
        before = _history(store, settings)
        prices = before.prices
        if (hold := prices.first.hold) is None:
            raise InputError(
                f"no prices of {settings.symbol} are held, so there is nothing to accept; "
                "`volmon run` reads its source"
            )
        change = accepting(stored_series(settings, prices), hold, before.held)
        revision = Revision(Use.ACCEPTED, prices.first.label, now, change)
        _decide(store, settings, prices.adding(revision), None)
        return revision, _history(store, settings)


def undo(config: Config, symbol: str, now: datetime) -> tuple[Revision, PriceHistory]:
    """Go back one revision. Returns the one taken out of use, and the result."""
    settings = with_added_markets(config).market(symbol)
    with open_store(config.state_dir) as store:
        before = _history(store, settings)
        prices = before.prices
        standing = in_use(before.revisions)
        if not standing:
            raise InputError(
                f"no prices of {settings.symbol} are in use, so there is nothing to undo"
            )
        *earlier, latest = standing
        bars = series_of(earlier)
        gone = differing(bars, prices.bars)
        decision = Revision(Use.UNDO, latest.source, now, Change(gone, replaces=True))
        # Held, so that `accept` can bring them back.
        hold = Hold.of(Cause.UNDONE, gone, stops=False) if len(gone) else None
        _decide(store, settings, replace(prices, bars=bars, unsaved=(decision,)), hold)
        return latest, _history(store, settings)


def _decide(
    store: Store, settings: MarketSettings, prices: MarketPrices, hold: Hold | None
) -> None:
    first = replace(prices.first, hold=hold)
    # No longer fetched, so that `schedule` judges the market at its next tick.
    record = replace(store.markets.record(settings.symbol), fetched_at=None, failure=first.failure)
    with store.transaction():
        store.prices.save(record.symbol, replace(prices, first=first))
        store.markets.save_record(record)


def _history(store: Store, settings: MarketSettings) -> PriceHistory:
    symbol, prices = store.markets.record(settings.symbol).symbol, store.prices
    return PriceHistory(
        settings, prices.load(symbol), prices.revisions(symbol), prices.held(symbol)
    )
