"""How much memory a run may use, and how that is divided."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._support.cgroups import allowed_memory
from ..errors import InputError

WEIGHT_BYTES = 600  # that a tuner needs for each: the vectors of L-BFGS, and the name in the model

_INTERPRETER = 40_000_000  # Python, NumPy and the kernels
_THREAD = 20_000_000  # a batch of text and all that is made from it
_SHARD_COPIES = 3  # that a thread may hold: the pieces, the whole, and one that is being changed
_SHARD_BYTES = (1 << 20, 32 << 20)
_POWERS = {"k": 1, "m": 2, "g": 3, "t": 4}


def parse_size(size: int | str) -> int:
    """A number of bytes, or text such as 300M, 1.5 GB or 2GiB."""
    match = re.fullmatch(
        r"(\d{1,18}(?:\.\d{0,18})?) *(?:([kmgt])(i?))?b?", str(size).strip().lower()
    )
    if not match:
        raise InputError(f'--max-memory is "{size}", expected a size such as 300M or 8G')
    number, unit, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** _POWERS.get(unit, 0))


def megabytes(size: int) -> str:
    return f"{-(-size // 10**6):,} MB"


class Budget(NamedTuple):
    """Work is planned to stay within `bound`, and refused if it cannot stay within `limit`."""

    bound: int
    limit: int
    spent: int = _INTERPRETER

    @classmethod
    def of(cls, max_memory: int | str | None, allowed: int | None = None) -> Budget:
        """The user's bound, or else half of what is allowed."""
        if max_memory is not None:
            return cls(parse_size(max_memory), parse_size(max_memory))
        allowed = allowed or allowed_memory()
        return cls(allowed // 2, allowed)

    @property
    def free(self) -> int:
        return max(0, self.bound - self.spent)

    def less(self, size: int) -> Budget:
        return self._replace(spent=self.spent + size)

    def spending(self, size: int, purpose: str, advice: str = "") -> Budget:
        """Like `less`, but refuses if one thread would have no room to work in."""
        needed = self.spent + size + _THREAD + _SHARD_COPIES * _SHARD_BYTES[0]
        if needed > self.limit:
            limit, cure = "--max-memory is", "raise --max-memory"
            if self.bound != self.limit:
                limit, cure = "this process may use", "set --max-memory to try nevertheless"
            raise InputError(
                f"{purpose} takes about {megabytes(needed)} of memory, but "
                f"{limit} {self.limit / 1e6:,.6g} MB; {advice}{cure}"
            )
        return self.less(size)

    def threads(self, asked: int, shard: int = _SHARD_BYTES[0]) -> int:
        """As many threads as can work on shards of this size in half of the free memory."""
        return max(1, min(asked, self.free // 2 // (_THREAD + _SHARD_COPIES * shard)))

    def shard_bytes(self, threads: int) -> int:
        """The size of shard that so many threads can work on in that half."""
        size = (self.free // 2 // threads - _THREAD) // _SHARD_COPIES
        return max(_SHARD_BYTES[0], min(size, _SHARD_BYTES[1]))

    def holds(self, size: int) -> bool:
        """Whether shards fit into the other half. After reading, a copy can then be made."""
        return size <= (self.free - _THREAD) // 2
