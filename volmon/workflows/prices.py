"""Looking at a market's stored prices, and the user's decisions about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import pandas as pd

from volmon.config import Config
from volmon.errors import InputError
from volmon.prices.ledger.agreement import differing
from volmon.prices.ledger.decisions import accepting_hold, accepting_revision, held_rows
from volmon.prices.ledger.holds import Cause, Hold
from volmon.prices.ledger.revisions import Change, Revision, Use, in_use, no_bars, series_of
from volmon.sources.settings import MarketSettings
from volmon.store.prices import MarketPrices
from volmon.store.state import Store, open_snapshot, open_store
from volmon.workflows.monitoring.watch import stored_series
from volmon.workflows.stated import with_added_markets


@dataclass(frozen=True, eq=False)
class PriceHistory:
    settings: MarketSettings
    prices: MarketPrices
    revisions: Sequence[Revision]

    @property
    def held(self) -> pd.DataFrame:
        hold, series = self.prices.first.hold, stored_series(self.settings, self.prices)
        return held_rows(series, self.revisions, hold) if hold else no_bars()


def read_history(config: Config, symbol: str) -> PriceHistory:
    settings = with_added_markets(config).market(symbol)
    with open_snapshot(config.state_dir) as store:
        return _history(store, settings)


def accept(
    config: Config, symbol: str, now: datetime, number: int | None = None
) -> tuple[Revision, PriceHistory]:
    """Take the held prices as right, or a revision's. Returns the new revision, and the result."""
    settings = with_added_markets(config).market(symbol)
    with open_store(config.state_dir) as store:
        before = _history(store, settings)
        prices, revisions = before.prices, before.revisions
        series, source = stored_series(settings, prices), prices.first.label
        if number is not None:
            if not 1 <= number <= len(revisions):
                raise InputError(
                    f"{settings.symbol} has no revision {number}; `volmon prices show` lists them"
                )
            change = accepting_revision(series, revisions, number)
            source = revisions[number - 1].source
        elif prices.first.hold:
            change = accepting_hold(series, revisions, prices.first.hold)
        else:
            raise InputError(
                f"no prices of {settings.symbol} are held, so there is nothing to accept; "
                "to bring back earlier ones, give --revision a number from `volmon prices show`"
            )
        revision = Revision(Use.ACCEPTED, source, now, change)
        _decide(store, settings, prices.adding(revision), None)
        return revision, _history(store, settings)


def undo(config: Config, symbol: str, now: datetime) -> tuple[int, PriceHistory]:
    """Go back one revision. Returns the number of the one taken out of use, and the result."""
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
        return before.revisions.index(latest) + 1, _history(store, settings)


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
    return PriceHistory(settings, prices.load(symbol), prices.revisions(symbol))
