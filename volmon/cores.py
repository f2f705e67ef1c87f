"""Spreads one step of a run over the cores, by forking, where that is safe and pays.

A fork starts at once with the run's modules and data. A pool of fresh processes, such as a
backtest's, would spend longer importing than it saved.
"""

import multiprocessing
import pickle
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import pairwise
from multiprocessing.process import BaseProcess
from tempfile import TemporaryFile
from typing import IO, TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_SHARE = 3  # markets that repay a fork


def spread(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`[job(item) for item in items]`, for a job that can be repeated.

    A job may run in another process, so it must not use the store or a connection, and only its
    result and its files last. Whatever a worker fails to do is done here, and raises here.
    """
    shares = cores_for(len(items))
    if shares == 1:
        return list(map(job, items))
    ends = [len(items) * share // shares for share in range(shares + 1)]
    own, *others = (items[start:end] for start, end in pairwise(ends))
    with ExitStack() as stack:
        collectors = [_start(job, share, stack) for share in others]
        results = list(map(job, own))
        for collect in collectors:
            results += collect()
    return results


def cores_for(items: int) -> int:
    """How many cores `spread` would use."""
    most = items // _LEAST_SHARE
    return min(most, cpu_count()) if most > 1 and _may_fork() else 1


def _may_fork() -> bool:
    """macOS's libraries do not survive a fork, nor does a lock that another thread holds."""
    is_alone = threading.active_count() == 1 and multiprocessing.parent_process() is None
    return sys.platform == "linux" and is_alone


def _start(
    job: Callable[[Item], Result], items: Sequence[Item], stack: ExitStack
) -> Callable[[], list[Result]]:
    """Sets a worker going. Call what is returned for its results."""
    try:
        # Not a pipe, which would stall the worker until this process had done its own share.
        file = stack.enter_context(TemporaryFile())  # noqa: SIM115
        worker = multiprocessing.get_context("fork").Process(target=_work, args=(job, items, file))
        worker.start()
    except OSError:
        return lambda: list(map(job, items))
    stack.callback(worker.join)
    stack.callback(worker.kill)
    return partial(_collect, worker, job, items, file)


def _work(job: Callable[[Item], Result], items: Sequence[Item], file: IO[bytes]) -> None:
    parent = multiprocessing.parent_process()
    with suppress(Exception, KeyboardInterrupt):
        for item in items:
            if not (parent and parent.is_alive()):  # killed, so another run may have begun
                break
            pickle.dump(job(item), file, pickle.HIGHEST_PROTOCOL)
        else:
            file.flush()
            return
    sys.exit(1)


def _collect(
    worker: BaseProcess, job: Callable[[Item], Result], items: Sequence[Item], file: IO[bytes]
) -> list[Result]:
    worker.join()
    if worker.exitcode:
        return list(map(job, items))
    file.seek(0)
    return [pickle.load(file) for _ in items]
