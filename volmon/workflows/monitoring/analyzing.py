"""From each market's bars to its analysis, and the state of its feed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from volmon.analysis.daily import Analysis, analyze_market
from volmon.config import Config
from volmon.cores import cores_for, spread
from volmon.errors import InputError, ThinHistoryError, VolmonError
from volmon.market.calendars import EVERY_DAY, get_calendar
from volmon.market.timetable import Moment, Timetable
from volmon.portfolios.factors import Factor, stand_in_factor
from volmon.prices.feed import FeedState, FeedStatus, assess_feed
from volmon.view import MarketView
from volmon.workflows.diary import Diary
from volmon.workflows.monitoring.watch import Watch, profile_of


@dataclass(frozen=True, eq=False)
class Surveyed:
    """One market. Its bars and analysis are large, and kept only where they are to be shown."""

    symbol: str
    currency: str | None  # as its feed gives it
    failure: str
    error: VolmonError | None
    watch: Watch | None = None  # bars that cannot be analysed make a failure, and are not kept
    view: MarketView | None = None
    bare_factor: Factor | None = None

    @property
    def factor(self) -> Factor | None:
        return self.view.factor if self.view else self.bare_factor


def analyze_markets(
    config: Config, watches: Sequence[Watch], lead: Analysis | None, diary: Diary, *, whole: bool
) -> list[Surveyed]:
    def analyze(watch: Watch) -> Surveyed:
        watch, view = _analyze(config, watch, lead, diary, watch.moment)
        found = Surveyed(view.market.symbol, watch.record.currency, view.feed.detail, watch.error)
        if not whole:
            return replace(found, bare_factor=view.factor)
        if view.analysis and cores_for(len(watches)) > 1:
            # Or one core would work them all out later.
            _ = view.analysis.table, view.analysis.shocks, view.outlook
        return replace(found, watch=watch, view=view)

    return spread(analyze, watches)


def _analyze(
    config: Config, watch: Watch, lead: Analysis | None, diary: Diary, moment: Moment
) -> tuple[Watch, MarketView]:
    settings = watch.settings
    schedule = diary.schedule(
        watch.market, settings.earnings, watch.record.time_zone or settings.time_zone
    )

    def analyze(bars: pd.DataFrame) -> Analysis:
        checked, tail = replace(watch.checked(bars), schedule=schedule), settings.position.tail
        return analyze_market(checked, config.model, config.alerts.shocks_per_year, lead, tail)

    analysis = so_far = None
    try:
        analysis = None if watch.bars.empty else analyze(watch.bars)
    except InputError as error:
        if watch.is_a_holding and isinstance(error, ThinHistoryError):
            return watch, _with_a_stand_in(watch)
        if watch.has_new_bars:
            return _analyze(config, watch.failed(str(error)), lead, diary, moment)
        watch = watch.failed(watch.record.failure or str(error))
    if analysis and config.intraday_minutes and watch.unfinished is not None:
        with suppress(InputError):  # a fault in this bar is reported at the close, if it lasts
            so_far = analyze(pd.concat([watch.bars, watch.unfinished]))
    feed, position = _feed(watch, analysis, moment), watch.settings.position
    notice = analysis and diary.notice(watch.market, settings.earnings, analysis.moves.next_day)
    return watch, MarketView(
        watch.market,
        feed,
        analysis,
        position,
        so_far,
        watch.provenance,
        watch.prices.traded,
        pricing_only=watch.settings.pricing_only,
        earnings_notice=notice or "",
    )


def _with_a_stand_in(watch: Watch) -> MarketView:
    closes = watch.bars["close"].dropna()
    day = closes.index[-1].date()
    feed = assess_feed(watch.timetable, watch.moment, day, day, is_blank=False)
    if failure := watch.record.failure:
        feed = replace(feed, state=FeedState.FAILING, detail=failure)
    factor = stand_in_factor(watch.market, closes, feed)
    feed = replace(feed, detail=feed.detail or f"no forecast, as {factor.stand_in}")
    position, provenance = watch.settings.position, watch.provenance
    return MarketView(watch.market, feed, None, position, provenance=provenance, stand_in=factor)


def _feed(watch: Watch, analysis: Analysis | None, moment: Moment) -> FeedStatus:
    failure, provenance = watch.record.failure, watch.provenance
    trouble = FeedState.HELD if provenance.is_held and not provenance.failure else FeedState.FAILING
    if analysis is None and not failure:
        return FeedStatus(FeedState.LATE, "not fetched yet; use `volmon run`")
    if analysis is None:
        return FeedStatus(trouble, failure)
    timetable = watch.timetable
    if not watch.market.calendar and analysis.bars and analysis.bars.trades_every_day:
        timetable = Timetable(get_calendar(EVERY_DAY), knows_holidays=True, delay=watch.delay)
    priced = watch.bars.index[-1]
    is_blank = (
        priced < watch.prices.bars.index[-1] and profile_of(watch.settings).is_blank_overnight
    )
    last_day = analysis.moves.awaited or analysis.last_day
    feed = assess_feed(timetable, moment, last_day, priced.date(), is_blank=is_blank)
    if provenance.is_from_fallback and not feed.detail:
        feed = replace(feed, detail=f"the latest price is from the fallback, {provenance.source}")
    return replace(feed, state=trouble, detail=failure) if failure else feed
