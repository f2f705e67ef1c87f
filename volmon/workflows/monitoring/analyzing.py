"""From each market's bars to the view that alerts, pages and `status` share."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pandas as pd

from volmon.analysis.across import across_markets
from volmon.analysis.daily import Analysis, analyze_market
from volmon.config import Config
from volmon.cores import cores_for, spread
from volmon.errors import InputError
from volmon.market.calendars import EVERY_DAY, get_calendar
from volmon.market.timetable import Moment, Timetable
from volmon.prices.feed import FeedState, FeedStatus, assess_feed
from volmon.view import MarketView, MonitorView
from volmon.workflows.monitoring.watch import Watch, profile_of

# From a bar being due until its absence makes a page stale: enough for one cron run a day.
_STALE_AFTER = timedelta(hours=24)


def analyze_all(
    config: Config, watches: Sequence[Watch], moment: Moment
) -> tuple[list[Watch], MonitorView]:
    """The watches come back too: bars that cannot be analysed make a failure, and are not kept."""
    done = {w: _analyze(config, w, None, moment) for w in watches if w.market.symbol == config.lead}
    lead = next((market.analysis for _, market in done.values()), None)
    others = [watch for watch in watches if watch not in done]
    is_shared = cores_for(len(others)) > 1

    def analyze(watch: Watch) -> tuple[Watch, MarketView]:
        watch, market = _analyze(config, watch, lead, moment)
        if is_shared and market.analysis:
            _ = market.analysis.shocks, market.outlook  # or one core would work them all out later
        return watch, market

    done |= zip(others, spread(analyze, others), strict=True)
    results = [done[watch] for watch in watches]
    markets = tuple(market for _, market in results)
    view = MonitorView(
        markets,
        across_markets(
            {each.market: each.analysis for each in markets if each.analysis}, config.lead
        ),
        config.catalogue,
        made_at=moment.now,
        stale_at=min(watch.timetable.next_due_at(moment.now) for watch in watches) + _STALE_AFTER,
        as_of=moment.as_of,
        lead=config.lead,
        limit_settings=config.limits,
    )
    return [watch for watch, _ in results], view


def _analyze(
    config: Config, watch: Watch, lead: Analysis | None, moment: Moment
) -> tuple[Watch, MarketView]:
    def analyze(bars: pd.DataFrame) -> Analysis:
        checked, tail = watch.checked(bars), watch.settings.position.tail
        return analyze_market(checked, config.model, config.alerts.shocks_per_year, lead, tail)

    analysis = so_far = None
    try:
        analysis = None if watch.bars.empty else analyze(watch.bars)
    except InputError as error:
        if watch.has_new_bars:
            return _analyze(config, watch.failed(str(error)), lead, moment)
        watch = watch.failed(watch.record.failure or str(error))
    if analysis and config.intraday_minutes and watch.unfinished is not None:
        with suppress(InputError):  # a fault in this bar is reported at the close, if it lasts
            so_far = analyze(pd.concat([watch.bars, watch.unfinished]))
    feed, position = _feed(watch, analysis, moment), watch.settings.position
    return watch, MarketView(watch.market, feed, analysis, position, so_far, watch.provenance)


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
