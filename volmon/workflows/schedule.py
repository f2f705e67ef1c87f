"""The long-running monitor. It keeps no plan: each tick asks the store and the calendars."""

import logging
import signal
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from threading import Event

from apscheduler.job import Job as Scheduled
from apscheduler.jobstores.memory import MemoryJobStore
from apscheduler.schedulers.blocking import BlockingScheduler

from volmon.alerts.alert import Told
from volmon.alerts.digest import digest_due
from volmon.config import Config
from volmon.errors import StorageError, VolmonError
from volmon.market.timetable import Moment
from volmon.sources.files import FileSource
from volmon.sources.options import ReadOptions
from volmon.sources.settings import MarketSettings
from volmon.store.markets import MarketRecord
from volmon.store.receipts import Receipts
from volmon.store.state import StateBusyError, Store, open_snapshot, open_store
from volmon.workflows.monitoring.delivering import all_channels, heartbeat_of
from volmon.workflows.monitoring.fetching import Fetch, live_prices
from volmon.workflows.monitoring.live import receipts_of, run_live
from volmon.workflows.monitoring.run import RunResult
from volmon.workflows.monitoring.watch import timetable_of
from volmon.workflows.survey import with_added_markets

TICK = timedelta(seconds=30)
RETRY = timedelta(minutes=15)
HEARTBEAT = timedelta(hours=4)  # so that one lost ping still leaves no gap of twelve

_log = logging.getLogger(__name__)


def run_schedule(config: Config) -> None:
    """Tick until SIGTERM or SIGINT, then let a run in progress finish."""
    # A missing secret or a corrupt store should stop the start, not every tick.
    all_channels(config)
    heartbeat_of(config)
    _log_next_runs(config, datetime.now(UTC))

    stopping = Event()
    scheduler = ticker(Job(config, lambda: live_prices(config.cache_dir, sleep=stopping.wait)))

    def stop(*_: object) -> None:
        if not stopping.is_set():
            stopping.set()
            raise KeyboardInterrupt  # ends the wait; a run is in another thread, and goes on

    with suppress(KeyboardInterrupt):
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(signal_number, stop)
        scheduler.start()
    if scheduler.running:
        scheduler.shutdown()
    _log.info("Stopped")


def ticker(job: Callable[[datetime], object]) -> BlockingScheduler:
    scheduler = BlockingScheduler(timezone=UTC, jobstores={"default": _NeverFarOff()})
    scheduler.add_job(
        lambda: job(datetime.now(UTC)),
        "interval",
        seconds=TICK.total_seconds(),
        next_run_time=datetime.now(UTC),
        misfire_grace_time=None,  # the default drops a tick that is one second late
        coalesce=True,
    )
    # It would warn of every tick skipped during a long run, which is as intended.
    logging.getLogger("apscheduler").setLevel(logging.ERROR)
    return scheduler


class _NeverFarOff(MemoryJobStore):  # type: ignore[misc]
    """APScheduler plans by the clock, so after a tick dated next year it would wait until then."""

    def get_due_jobs(self, now: datetime) -> list[Scheduled]:
        for job in self.get_all_jobs():
            if abs(job.next_run_time - now) > TICK:
                job.next_run_time = now
                self.update_job(job)
        return list(super().get_due_jobs(now))

    def get_next_run_time(self) -> datetime:
        latest = datetime.now(UTC) + TICK
        return min(super().get_next_run_time() or latest, latest)


class Job:
    """A tick that survives any error, and then pauses rather than hammer the feed."""

    def __init__(self, config: Config, prices: Callable[[], Fetch]) -> None:
        self._config = config
        self._prices = prices
        self._receipts = receipts_of(config)
        self._failed_at: datetime | None = None

    def __call__(self, now: datetime) -> None:
        if _is_recent(self._failed_at, RETRY, now):
            return
        try:
            if result := tick(self._config, now, self._prices(), self._receipts):
                _log_result(result)
                _log_next_runs(self._config, now)
        except Exception as error:
            self._failed_at = now
            _log.error(
                "The run failed, and is tried again at %s: %s",
                f"{now + RETRY:%H:%M} UTC",
                error,
                exc_info=not isinstance(error, VolmonError),
            )


def tick(
    config: Config, now: datetime, fetch: Fetch, receipts: Receipts | None = None
) -> RunResult | None:
    """Run if anything is due. Otherwise no request is made."""
    alerts = config.alerts.model_copy(update={"digest": config.alerts.digest or "weekly"})
    config = config.model_copy(update={"alerts": alerts})
    try:
        with open_store(config.state_dir) as store:
            due = [
                market.symbol
                for market in with_added_markets(config, store).markets
                if _is_due(config, market, fetch, store.markets.record(market.symbol), now)
                or _awaits_a_close(config, market, store, now)
            ]
            if not (
                due
                or _has_new_positions(config, store, now)
                or _has_mail_due(config, store, now)
                or _has_heartbeat_due(config, store, now)
            ):
                return None
    except StateBusyError:
        raise
    except StorageError:
        due = None  # the run meets the same trouble, and tells of it
    return run_live(config, Moment(now), fetch, due, receipts)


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


def _log_result(result: RunResult) -> None:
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
