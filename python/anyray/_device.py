"""Choosing a GPU."""

import ctypes
import functools
import numbers
import os
import sys
import warnings
from dataclasses import dataclass

from . import _arrays, _native


class SoftwareWarning(RuntimeWarning):
    """No GPU was found, so anyray runs on the CPU through a software driver."""


@dataclass(frozen=True)
class Device:
    """A GPU, or a software driver that imitates one."""

    adapter: int
    """Its number in `anyray doctor`, which `ANYRAY_ADAPTER` takes."""
    name: str
    kind: str
    """`DiscreteGpu`, `IntegratedGpu`, `VirtualGpu`, `Cpu` or `Other`."""
    backend: str
    """`vulkan`, `metal` or `dx12`."""


@functools.cache
def devices() -> tuple[Device, ...]:
    """The devices that this process should use, the best first. NVIDIA's are those that CUDA shows it, in its order."""
    _guard_forks()
    return tuple(Device(*adapter) for adapter in _native.adapters())


def open_device(device: object) -> _native.Device:
    """Opens what a `device=` argument names, once in a process."""
    if isinstance(device, numbers.Integral):
        device = devices()[_arrays.whole("device", int(device), 0, len(devices()))]
    # A torch.device spells itself as the native module reads it.
    adapter = None if device is None else str(device.adapter if isinstance(device, Device) else device)
    _guard_forks()
    opened = _native.Device("cuda:0" if adapter == "cuda" else adapter)
    if opened.is_software and device is None:
        warnings.warn(
            f"anyray is running on the CPU through {opened.name}, which is far slower than a GPU. If this machine has "
            "one, `anyray doctor` says what to install; if not, pass device='cpu'",
            SoftwareWarning,
            stacklevel=3,
        )
    return opened


@functools.cache
def _guard_forks() -> None:
    """Has a forked child leave without running the C exit handlers that it inherited.

    NVIDIA's crash the child and hang the parent. Python has cleaned up by then, and C's files are flushed.
    """
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "on_exit"):

        def in_child() -> None:
            # Handlers run in reverse order: `fflush(NULL)`, then `_exit(status)`.
            libc.on_exit(libc["_exit"], None)
            libc["__cxa_atexit"](libc["fflush"], None, None)

        os.register_at_fork(after_in_child=in_child)
