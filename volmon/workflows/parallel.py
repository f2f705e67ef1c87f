"""One job for each of many sources, spread over the cores. A bad source stops no other."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

from joblib import Parallel, cpu_count, delayed

from volmon.errors import VolmonError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """What became of the item at `position`: its result, or else its error."""

    position: int
    result: Result | None = None
    error: VolmonError | None = None


def map_sources(job: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Outcome[Result]]:
    """Yield each item's outcome as it finishes, in no set order.

    Only the results are kept in memory, so a job should return no more than its caller needs.
    A single item runs in this process, which saves starting a pool.
    """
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
