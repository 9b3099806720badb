"""What it takes to be a program: exit statuses, signals, and a quick start and end."""

from __future__ import annotations

import gc
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from ..errors import InputWarning, ListnetError, OptionError


@contextmanager
def _printing_notes(name: str) -> Iterator[None]:
    """Prints each distinct note as one line, whatever Python's settings for warnings are."""
    show_other, printed = warnings.showwarning, set()

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if not issubclass(category, InputWarning):
            show_other(message, category, *where, **more)
        elif str(message) not in printed:
            printed.add(str(message))
            print(f"{name}: note: {message}", file=sys.stderr)

    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = show
        yield


def exit_status(work: Callable[[], None], name: str = "listnet-fast") -> int:
    """Runs `work`. A failure that is not our own fault becomes one message and a status."""
    status = 1
    try:
        with _printing_notes(name):
            work()
        if sys.stdout is not None:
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
    # PyTorch's threads would spin for milliseconds at each step, which a busy machine cannot spare.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(ending, signal.default_int_handler)  # so that drafts are removed
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass  # a standard stream was closed, and no file of the user's may take its number
    os.close(descriptor)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    gc.set_threshold(200_000)
    sys.setswitchinterval(1e-4)  # a thread between two kernels waits this long for one that imports
    status = work()
    try:
        sys.stderr.flush()
        if sys.stdout is not None:
            sys.stdout.flush()
    finally:
        os._exit(status)  # every file is closed, and tearing down the interpreter takes long
