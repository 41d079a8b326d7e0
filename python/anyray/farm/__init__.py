"""Renders and casts on a Dask Distributed cluster. Install it with the extra `anyray[farm]`."""

try:
    import distributed as _distributed  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("anyray.farm needs Dask: pip install 'anyray[farm]'", name=error.name) from error

from ._farm import Farm, Report

__all__ = ["Farm", "Report"]
