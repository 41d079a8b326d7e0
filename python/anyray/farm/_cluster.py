"""A cluster on this machine alone."""

import logging
import os
from typing import Any

from distributed import Nanny, Scheduler, SpecCluster

from .._device import devices

_ADAPTER = "ANYRAY_ADAPTER"


def start(workers: int | None) -> SpecCluster:
    """Starts a worker process for each GPU, or else this many, dealt out among the GPUs."""
    adapters = _adapters()
    # Dask serves HTTP even without a dashboard, and by default to every network.
    loopback: dict[str, Any] = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}

    def worker(index: int) -> dict[str, Any]:
        # Dask's memory limit would share out the machine's memory evenly, and kill a worker that has a large scene.
        options = {"nthreads": 1, "memory_limit": 0, "env": {_ADAPTER: adapters[index % len(adapters)]}}
        return {"cls": Nanny, "options": loopback | options | {"silence_logs": logging.WARNING}}

    specs = {str(index): worker(index) for index in range(workers or len(adapters))}
    return SpecCluster(specs, {"cls": Scheduler, "options": loopback | {"port": 0}}, silence_logs=logging.WARNING)


def _adapters() -> list[str]:
    if chosen := os.environ.get(_ADAPTER):
        return [chosen]
    if not (present := devices()):
        return [""]
    # A slower kind of device would hold every job up, and another back end lists the same cards again.
    best = present[0]
    return [str(device.adapter) for device in present if (device.kind, device.backend) == (best.kind, best.backend)]
