"""PyTorch, with a clear message if it is missing, and where and how it runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ....errors import InputError, ListnetError

try:
    import torch as torch
except ImportError as error:
    raise ListnetError(
        "nce, soul and rbm need PyTorch for training: run pip install '.[neural]' in the checkout"
    ) from error

Tensor = Any  # torch.Tensor; the type checker runs without PyTorch


def device_of(name: str | None) -> Any:
    """The device of that name, or else a GPU if there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f'--device is "{name}", which PyTorch cannot use: {cause}') from error
    return device


@contextmanager
def single_threaded() -> Iterator[None]:
    """PyTorch's sums depend on its thread count. Learners get a thread each instead."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
