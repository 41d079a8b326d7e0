"""Cutting work up, and running the pieces."""

import functools
import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker, as_completed

T = TypeVar("T")
Task = tuple[Any, ...]


def split(count: int, pieces: int) -> list[slice]:
    """`count` items in at most this many pieces, as even as they can be and none empty."""
    pieces = min(count, pieces)
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def results(client: Client, function: Callable[..., T], tasks: Iterable[Task], window: int) -> Iterator[tuple[int, T]]:
    """`outcomes`, where the first task to fail ends the job with its exception."""
    for index, outcome in outcomes(client, function, tasks, window):
        if isinstance(outcome, Exception):
            raise outcome
        yield index, outcome


def outcomes(
    client: Client, function: Callable[..., T], tasks: Iterable[Task], window: int
) -> Iterator[tuple[int, T | Exception]]:
    """Each task's index with its result or its exception, once, as they finish. At most `window` wait at a time.

    Dask blames a worker's death on all the tasks that it held, so each that it gives up on is tried again alone.
    """
    suspects = []
    for index, task, outcome in _run(client, function, enumerate(tasks), window):
        if isinstance(outcome, KilledWorker):
            suspects.append((index, task))
        else:
            yield index, outcome
    for index, _, outcome in _run(client, function, iter(suspects), 1):
        yield index, outcome


def _run(
    client: Client, function: Callable[..., T], numbered: Iterator[tuple[int, Task]], window: int
) -> Iterator[tuple[int, Task, T | Exception]]:
    running: dict[Future[T], tuple[int, Task]] = {}
    finished = as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for index, task in itertools.islice(numbered, count):
            # Bound first, so that Dask does not take a tuple or a string among the arguments for part of a graph.
            call = functools.partial(function, *task)
            future = client.submit(call, key=f"anyray_{function.__name__}-{uuid.uuid4().hex}")
            running[future] = index, task
            finished.add(future)

    try:
        submit(window)
        for future in finished:
            outcome = _fetch(future)
            submit(1)
            yield *running.pop(future), outcome
    finally:
        for future in running:
            future.release()


def _fetch(future: Future[T]) -> T | Exception:
    """Releases the future, so that Dask does not compute it again if its worker dies later."""
    try:
        return future.result()
    except Exception as error:
        # Anything else is the cluster's failure, and not this task's.
        if future.status != "error":
            raise
        return error
    finally:
        future.release()
