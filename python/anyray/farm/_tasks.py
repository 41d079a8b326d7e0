"""Cutting work up, and running the pieces."""

import functools
import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from distributed import Client, Future, KilledWorker, as_completed


def split(count: int, pieces: int) -> list[slice]:
    """`count` items in at most this many pieces, as even as they can be and none empty."""
    pieces = min(count, pieces)
    return [slice(count * piece // pieces, count * (piece + 1) // pieces) for piece in range(pieces)]


def run(
    client: Client, function: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], window: int
) -> Iterator[tuple[int, Future[Any]]]:
    """Each task's index and its finished future, once, as they finish. At most `window` wait at a time.

    Dask blames a worker's death on all the tasks that it held, so each that it gives up on is tried again alone.
    """
    numbered, suspects = enumerate(tasks), []
    running: dict[Future[Any], tuple[int, tuple[Any, ...]]] = {}
    finished = as_completed(loop=client.loop)

    def submit(batch: Iterable[tuple[int, tuple[Any, ...]]]) -> None:
        for index, arguments in batch:
            # Bound first, so that Dask does not take a tuple or a string among the arguments for part of a graph.
            call = functools.partial(function, *arguments)
            future = client.submit(call, key=f"anyray_{function.__name__}-{uuid.uuid4().hex}")
            running[future] = index, arguments
            finished.add(future)

    try:
        submit(itertools.islice(numbered, window))
        for future in finished:
            task = running.pop(future)
            submit(itertools.islice(numbered, 1))
            if future.status == "error" and isinstance(future.exception(), KilledWorker):
                suspects.append(task)
            else:
                yield task[0], future
        for task in suspects:
            submit([task])
            future = next(finished)
            yield running.pop(future)[0], future
    finally:
        for future in running:
            future.release()
