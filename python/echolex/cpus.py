"""How many threads this process should use, and sharing a step's arithmetic between them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from echolex.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None = None) -> int:
    """`threads` if given, else the cores that CPU affinity and SLURM allow this process."""
    if threads is not None:
        if threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}")
        return threads
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowance = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE", "")
    return max(1, min(cores, int(allowance))) if allowance.isdecimal() else cores


def threaded(call: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`call` of each item, in order. It gains where the calls are long ones to NumPy or the kernels."""
    if min(threads, len(items)) <= 1:
        return list(map(call, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(call, items))


def slices(count: int, most: int) -> list[slice]:
    """Runs of up to `most` that cover `count` items. There is always one."""
    return [slice(first, min(first + most, count)) for first in range(0, max(count, 1), most)]
