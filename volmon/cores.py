"""All work on several cores: `spread` for a step of a run, `map_sources` for a long batch.

`in_a_child` gives a whole job a process, whose memory is freed when it ends.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Generic, TypeVar

from volmon.errors import VolmonError

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_SHARE = 3  # markets that repay a fork
_LARGEST_BATCH = 16  # of results, which are held twice while they are sent back
_STOPS = signal.SIGINT, signal.SIGTERM
_JOB = "volmon job"  # the name of a process that has the cores to itself

_inherited: Callable[[int], Any]  # in a worker: its job, by an item's position


def spread(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[job(item) for item in items]`, for a job that can be repeated.

    Workers are forks, which start at once with the run's modules and data, so only results need
    pickle. A job must not use the store or a connection: only its result and its files last.
    """
    if (cores := cores_for(len(items))) == 1:
        return list(map(job, items))
    share, fork = len(items) // cores, multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(cores - 1, fork, _start_worker, (lambda at: job(items[at]),))
    try:
        rest = pool.map(_work, range(share, len(items)), chunksize=min(share, _LARGEST_BATCH))
        return [*map(job, items[:share]), *rest]
    except BrokenExecutor:  # a worker was killed, as for want of memory
        return list(map(job, items))
    finally:
        pool.shutdown(cancel_futures=True)


def cores_for(items: int) -> int:
    """How many cores `spread` would use."""
    # macOS's libraries do not survive a fork, nor does a lock that another thread holds.
    is_worker = multiprocessing.parent_process() and multiprocessing.current_process().name != _JOB
    is_alone = threading.active_count() == 1 and not is_worker
    most = items // _LEAST_SHARE
    return min(most, cpu_count()) if most > 1 and is_alone and sys.platform == "linux" else 1


def cpu_count() -> int:
    import joblib  # which brings NumPy with it

    return int(joblib.cpu_count())


def _start_worker(job: Callable[[int], Any]) -> None:
    global _inherited
    _inherited = job
    for number in _STOPS:
        signal.signal(number, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Once a run is killed another may begin, and write the same files."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(position: int) -> Any:
    return _inherited(position)


def in_a_child(job: Callable[[], Result]) -> Result:
    """`job()`, which no SIGINT or SIGTERM cuts short. Raises VolmonError if it fails or dies."""
    start = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing
    answers, answer = start.Pipe(duplex=False)
    child = start.Process(target=_answer, args=(job, answer), name=_JOB)
    with answers:
        with answer:
            child.start()
        try:
            result: Result | VolmonError = answers.recv()
        except EOFError:
            result = VolmonError("its process died, perhaps for want of memory")
    child.join()
    if isinstance(result, VolmonError):
        raise result
    return result


def _answer(job: Callable[[], object], answer: Connection) -> None:
    for number in _STOPS:
        signal.signal(number, signal.SIG_IGN)
    try:
        answer.send(job())
    except VolmonError as error:
        answer.send(error)


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """What became of the item at `position`: its result, or else its error."""

    position: int
    result: Result | None = None
    error: VolmonError | None = None


def map_sources(job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Outcome[Result]]:
    """Yield each item's outcome as it finishes, in no set order. A bad item stops no other.

    Only the results are kept in memory, so a job should return no more than its caller needs.
    A single item runs in this process, which saves starting a pool.
    """
    from joblib import Parallel, delayed

    workers = max(1, min(len(items), cpu_count()))
    pool = Parallel(n_jobs=workers, return_as="generator_unordered", max_nbytes=None)
    attempt = partial(_attempt, job, Path.cwd())
    yield from pool(delayed(attempt)(item, position) for position, item in enumerate(items))


def _attempt(
    job: Callable[[Item], Result], folder: Path, item: Item, position: int
) -> Outcome[Result]:
    try:
        with chdir(folder):  # a worker outlives a call, and would stay in that call's folder
            return Outcome(position, result=job(item))
    except VolmonError as error:
        # Without its traceback, which would keep the failed job's data alive.
        return Outcome(position, error=error.with_traceback(None))
    except Exception as error:
        # One series that defeats the numerics must not cost a long run all its other results.
        return Outcome(position, error=VolmonError(f"unexpected {type(error).__name__}: {error}"))
