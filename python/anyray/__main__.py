"""The `anyray` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Runs the command on this process's arguments, and exits with its status."""
    # Python's own handler would hold Ctrl-C back until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_command(["anyray", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
