"""What it takes to be a program: exit statuses, signals, and a quick start and end."""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from ..errors import ListnetError, OptionError


def exit_status(work: Callable[[], None], name: str = "listnet-fast") -> int:
    """Runs `work`. A failure that is not our own fault becomes one message and a status."""
    status = 1
    try:
        work()
        sys.stdout.flush()
        return 0
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 0
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except MemoryError:
        cause = "out of memory"
    except OSError as error:
        cause = error.strerror or str(error)
        if error.filename:
            cause = f"{error.filename}: {cause}"
    except ListnetError as error:
        cause, status = str(error), 2 if isinstance(error, OptionError) else 1
    print(f"{name}: error: {cause}", file=sys.stderr)
    return status


def own_process(work: Callable[[], int]) -> NoReturn:
    """Runs `work` as the whole of this process, with the settings that a library may not make."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting threads doubles NumPy's import
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed
    gc.set_threshold(200_000)
    status = work()
    try:
        sys.stderr.flush()
        sys.stdout.flush()
    finally:
        os._exit(status)  # every file is closed, and tearing down the interpreter takes long
