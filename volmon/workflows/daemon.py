"""The process that stays up. It only ticks: each job has a child, which takes its memory with it.

So nothing here may import NumPy or pandas.
"""

import logging
import signal
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from apscheduler.job import Job as Scheduled
from apscheduler.jobstores.memory import MemoryJobStore
from apscheduler.schedulers.blocking import BlockingScheduler

from volmon.cores import in_a_child
from volmon.errors import VolmonError
from volmon.fingerprint import stamp
from volmon.store.receipts import Receipts

TICK = timedelta(seconds=30)
RETRY = timedelta(minutes=15)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rest:
    """A span in which no job is due, unless one of the files changes."""

    from_at: datetime
    until_at: datetime
    stamps: Mapping[Path, object]

    def lasts(self, now: datetime) -> bool:
        is_untouched = all(stamp(path) == was for path, was in self.stamps.items())
        return self.from_at <= now < self.until_at and is_untouched


class Daemon:
    """Raises VolmonError: a missing secret or a corrupt store stops the start, not every tick."""

    def __init__(self, path: Path) -> None:
        self._stopping, self._stop = Pipe(duplex=False)
        self._path = path
        self._rest: Rest | None = None
        self._config, self._receipts = in_a_child(partial(_start, path))

    def __call__(self, now: datetime) -> None:
        if self._rest and self._rest.lasts(now):
            return
        job = partial(_job, self._path, self._config, self._receipts, now, self._stopping)
        try:
            self._rest, self._receipts = in_a_child(job)
        except (VolmonError, OSError) as error:
            self._rest = failed(error, now)

    def stop(self) -> None:
        """A job in progress waits for no more retries."""
        self._stop.send(None)


def run_schedule(path: Path) -> None:
    """Tick until SIGTERM or SIGINT, then let a run in progress finish."""
    daemon = Daemon(path)
    scheduler, signals = ticker(daemon), (signal.SIGTERM, signal.SIGINT)

    def stop(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_IGN)
        daemon.stop()
        raise KeyboardInterrupt  # ends the wait; another thread awaits any run

    with suppress(KeyboardInterrupt):
        for number in signals:
            signal.signal(number, stop)
        scheduler.start()
    if scheduler.running:
        scheduler.shutdown()
    _log.info("Stopped")


def failed(error: Exception, now: datetime) -> Rest:
    """A pause, rather than hammer the feed."""
    _log.error(
        "The run failed, and is tried again at %s: %s",
        f"{now + RETRY:%H:%M} UTC",
        error,
        exc_info=not isinstance(error, VolmonError),
    )
    return Rest(now, now + RETRY, {})


def _start(path: Path) -> tuple[bytes, Receipts]:
    """The config stays as it was at the start, so a half-made edit stops no alert."""
    from volmon.config import load_config
    from volmon.workflows.schedule import start

    config = load_config(path)
    return config.origin[1], start(config, datetime.now(UTC))


def _job(
    path: Path, content: bytes, receipts: Receipts, now: datetime, stopping: Connection
) -> tuple[Rest, Receipts]:
    from volmon.config import load_config
    from volmon.workflows.monitoring.fetching import live_prices
    from volmon.workflows.schedule import Job

    config = load_config(path, content)
    job = Job(config, lambda: live_prices(config.cache_dir, sleep=stopping.poll), receipts)
    return job(now), receipts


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
