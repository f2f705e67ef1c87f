"""Leaving a memo of a whole run: how long it holds, and whether another would only repeat it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from volmon.alerts.alert import Told
from volmon.alerts.digest import digest_due
from volmon.config import Config
from volmon.fingerprint import last_before
from volmon.market.calendars import EVERY_DAY, get_calendar
from volmon.market.timetable import Moment, Timetable
from volmon.prices.feed import assess_feed
from volmon.store.state import Store
from volmon.workflows.memo import Memo, asked, pages_in
from volmon.workflows.monitoring.rerun import Inputs
from volmon.workflows.monitoring.run import RunResult
from volmon.workflows.monitoring.watch import Watch
from volmon.workflows.status import status_of


def remember(
    config: Config, store: Store, moment: Moment, inputs: Inputs, result: RunResult, is_plain: bool
) -> None:
    """`is_plain` says that it asked every source, and stored no more than prices and verdicts."""
    if {each.symbol for each in inputs.markets} != {m.market.symbol for m in result.view.markets}:
        return  # its feeds' currencies have added markets, whose files were not noted
    readings = _clock(config, store, result.watches, moment)
    now = readings(moment.now)
    until_at = last_before(lambda at: readings(at) != now, moment.now, timedelta(days=1))
    is_settled = is_plain and not (store.outbox.pending() or _is_waiting(result, moment))
    Memo(
        asked(config.origin, moment.as_of),
        inputs.files,
        str(config.output_dir),
        pages_in(config.output_dir),
        [moment.now.timestamp(), until_at.timestamp()],
        status_of(result.view, store, moment).shown,
        inputs.settings if is_settled and (config.output_dir / "index.html").exists() else None,
        result.unsent,
    ).save(config.state_dir)


def _is_waiting(result: RunResult, moment: Moment) -> bool:
    """Whether something is amiss or unfinished, which time alone could turn into an alert."""
    view = result.view
    sources = [watch.prices.first for watch in result.watches]
    sold = result.watches[len(view.markets) :]
    return bool(
        result.problems
        or any(each.feed.needs_attention or each.so_far for each in view.subjects)
        or any(each.failure or each.hold or each.down_since_at for each in sources)
        or any(each.settings.earnings or each.record.fetched_at == moment.seen_at for each in sold)
    )


def _clock(
    config: Config, store: Store, watches: Sequence[Watch], moment: Moment
) -> Callable[[datetime], object]:
    """All that the time decides in a run. A page's own staleness follows from the days due."""
    told = Told(store.outbox.records())

    def of_market(watch: Watch, at: Moment) -> Iterator[object]:
        then = replace(watch, moment=at)
        yield [then.finished_through(is_fallback=is_fallback) for is_fallback in (False, True)]
        all_week = Timetable(get_calendar(EVERY_DAY), knows_holidays=True, delay=watch.delay)
        for timetable in (
            [watch.timetable] if watch.market.calendar else [watch.timetable, all_week]
        ):
            due = timetable.due_day(at)
            yield assess_feed(timetable, at, due, due, is_blank=False)
            if config.portfolios or config.intraday_minutes or watch.settings.file:
                yield timetable.unfinished_day(at.now)

    def readings(now: datetime) -> object:
        at = Moment(now, moment.as_of)
        return (
            now.date(),
            store.silences.active(now),
            digest_due(config.alerts, at.seen_at, now, told),
            [list(of_market(watch, at)) for watch in watches],
        )

    return readings
