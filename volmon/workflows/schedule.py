"""The scheduler's job. It keeps no plan, but asks the store and the calendars what is due."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from volmon.alerts.alert import Told
from volmon.alerts.digest import digest_due
from volmon.config import Config
from volmon.errors import StorageError
from volmon.fingerprint import last_before, stamp
from volmon.market.timetable import Moment
from volmon.sources.files import FileSource
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.store.database import DATABASE_NAME
from volmon.store.markets import MarketRecord
from volmon.store.receipts import Receipts
from volmon.store.state import StateBusyError, Store, open_snapshot, open_store
from volmon.workflows.daemon import RETRY, Rest, failed
from volmon.workflows.monitoring.delivering import all_channels, heartbeat_of
from volmon.workflows.monitoring.fetching import Fetch, live_prices
from volmon.workflows.monitoring.live import receipts_of, run_live
from volmon.workflows.monitoring.rerun import Repeated
from volmon.workflows.monitoring.run import RunResult
from volmon.workflows.monitoring.watch import timetable_of
from volmon.workflows.stated import with_added_markets

HEARTBEAT = timedelta(hours=4)  # so that one lost ping still leaves no gap of twelve
_LONGEST_REST = timedelta(hours=1)  # less than a session, in which a close may be awaited

_log = logging.getLogger(__name__)


def start(config: Config, now: datetime) -> Receipts:
    """Raises VolmonError for what no later tick could mend."""
    all_channels(config)
    heartbeat_of(config)
    _log_next_runs(config, now)
    return receipts_of(config)


class Job:
    """A tick that survives any error, and says how long the next can wait."""

    def __init__(
        self, config: Config, prices: Callable[[], Fetch], receipts: Receipts | None = None
    ) -> None:
        self._config = config
        self._prices = prices
        self._receipts = receipts or receipts_of(config)
        self._pause: Rest | None = None

    def __call__(self, now: datetime) -> Rest:
        if self._pause and self._pause.lasts(now):
            return self._pause
        try:
            if result := tick(self._config, now, self._prices(), self._receipts):
                _log_result(result)
                _log_next_runs(self._config, now)
            return _rest(_with_digest(self._config), now)
        except Exception as error:
            self._pause = failed(error, now)
            return self._pause


def tick(
    config: Config, now: datetime, fetch: Fetch, receipts: Receipts | None = None
) -> RunResult | Repeated | None:
    """Run if anything is due. Otherwise no request is made."""
    config = _with_digest(config)
    try:
        with open_store(config.state_dir) as store:
            due = _due(config, with_added_markets(config, store).markets, fetch, store, now)
            if due is None:
                return None
    except StateBusyError:
        raise
    except StorageError:
        due = None  # the run meets the same trouble, and tells of it
    return run_live(config, Moment(now), fetch, due, receipts)


def _with_digest(config: Config) -> Config:
    alerts = config.alerts.model_copy(update={"digest": config.alerts.digest or "weekly"})
    return config.model_copy(update={"alerts": alerts})


def _due(
    config: Config, markets: Sequence[MarketSettings], fetch: Fetch, store: Store, now: datetime
) -> list[str] | None:
    """The markets to fetch, which may be none, if a run is due."""
    due = [
        market.symbol
        for market in markets
        if _is_due(config, market, fetch, store.markets.record(market.symbol), now)
        or _awaits_a_close(config, market, store, now)
    ]
    others = _has_new_positions, _has_mail_due, _has_heartbeat_due
    return due if due or any(has(config, store, now) for has in others) else None


def _rest(config: Config, now: datetime) -> Rest:
    """Each file is stamped before it is judged, so that no save falls between the two."""
    files = [config.state_dir / DATABASE_NAME, *(each.file for each in config.portfolios)]
    stamps = {path: stamp(path) for path in files if path}
    with open_snapshot(config.state_dir) as store:
        markets = with_added_markets(config, store).markets
        stamps |= {each.file: stamp(each.file) for each in markets if each.file}
        due = partial(_due, config, markets, live_prices(None), store)
        return Rest(now, last_before(lambda at: due(at) is not None, now, _LONGEST_REST), stamps)


def _is_due(
    config: Config, market: MarketSettings, fetch: Fetch, record: MarketRecord, now: datetime
) -> bool:
    sources = [fetch(each) for each in (market, market.fallback) if each]
    saved_at = sources[0].saved_at()
    if (
        record.fetched_at is None
        or record.fetched_at > now
        or (saved_at and record.fetched_at < saved_at <= now)
    ):
        return True
    timetable = timetable_of(market.market, record, config.delay_of(market))
    due_day = timetable.due_day(Moment(now))
    if record.fetched_at < timetable.due_at(due_day):
        return True
    waited = now - record.fetched_at
    is_behind = record.trouble_since_at or (record.judged_through or due_day) < due_day
    # The run itself leaves alone any source that is pausing, or has had its ration.
    if is_behind and waited >= min(source.profile.retry_interval for source in sources):
        return True
    if config.intraday_minutes and timetable.unfinished_day(now):
        return waited >= timedelta(minutes=config.intraday_minutes)
    return False


def _awaits_a_close(config: Config, market: MarketSettings, store: Store, now: datetime) -> bool:
    """An awaited close is asked for again as the next session begins."""
    record, judged = store.markets.record(market.symbol), store.judged.of(market.symbol)
    timetable = timetable_of(market.market, record, config.delay_of(market))
    today = timetable.unfinished_day(now)
    if not (today and judged and record.judged_through and record.fetched_at):
        return False
    known_at = timetable.calendar.opens_at(today) + timetable.delay
    return judged.through < record.judged_through and record.fetched_at < known_at <= now


def _has_new_positions(config: Config, store: Store, now: datetime) -> bool:
    last_run = store.runs.last()
    files = (FileSource(each.file, ReadOptions()) for each in config.portfolios if each.file)
    decided = (v.stored_at for p in config.portfolios for v in store.portfolios.log(p.name)[-1:])
    saved = filter(None, [*(file.saved_at() for file in files), *decided])
    return any(last_run and last_run.started_at < saved_at <= now for saved_at in saved)


def _has_mail_due(config: Config, store: Store, now: datetime) -> bool:
    last_run = store.runs.last()
    if store.outbox.pending() and not _is_recent(
        last_run.started_at if last_run else None, RETRY, now
    ):
        return True
    return digest_due(config.alerts, now, now, Told(store.outbox.records())) is not None


def _has_heartbeat_due(config: Config, store: Store, now: datetime) -> bool:
    """A run that fetches nothing, rather than a bare ping, so that it says what is true."""
    last_run = store.runs.last()
    has_pinged = last_run and _is_recent(last_run.started_at, HEARTBEAT, now)
    return bool(config.alerts.heartbeat_url_env) and not has_pinged


def _is_recent(at: datetime | None, span: timedelta, now: datetime) -> bool:
    """A time in the future came from a wrong clock, and is no reason to wait."""
    return at is not None and at <= now < at + span


def _log_result(result: RunResult | Repeated) -> None:
    _log.info("%s", result.message.subject if result.message else "Checked; nothing to report")
    for problem in result.problems:
        _log.error("%s", problem)


def _log_next_runs(config: Config, now: datetime) -> None:
    names_by_time: dict[datetime, list[str]] = {}
    with open_snapshot(config.state_dir) as store:
        for settings in with_added_markets(config, store).markets:
            market, record = settings.market, store.markets.record(settings.symbol)
            timetable = timetable_of(market, record, config.delay_of(settings))
            due_at = timetable.next_due_at(now)
            has_run_out = timetable.calendar.has_run_out(due_at.date())
            note = " (its calendar has run out, so weekdays are assumed)" if has_run_out else ""
            names_by_time.setdefault(due_at, []).append(market.name + note)
    for due_at, names in sorted(names_by_time.items()):
        _log.info("Next run %s: %s", f"{due_at:%a %Y-%m-%d %H:%M} UTC", ", ".join(names))
