"""Keeping torch's threads from busy-waiting while another process needs a core."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import torch

_PARALLEL_ELEMENT_COUNT = 1 << 16  # torch runs smaller operations on one thread
_CPU_TIMES_PATH = Path("/proc/stat")
_UNUSED_COLUMNS = (4, 5, 8)  # idle, iowait and steal
_POLL_SECONDS = 0.1
# In CPUs. The kernel counts in ticks of 10 ms, so a smaller load can't be told from rounding.
_LOAD_MARGIN = 0.4

_is_monitoring = ContextVar("is_monitoring", default=False)


@contextmanager
def limit_spin_waiting() -> Iterator[None]:
    """Make OpenMP's threads sleep at a barrier instead of spinning, whenever other processes need their CPUs.

    If another process holds a core, a spinning thread takes the time of the thread that it waits for, and
    training becomes several times slower. Fewer threads would change the rounding, and so a resumed run.
    On an idle machine spinning is faster, by up to a factor of two for a small network. The threads sleep
    until the first measurement of the load.
    """
    thread_count = torch.get_num_threads()
    has_user_policy = "OMP_WAIT_POLICY" in os.environ or "GOMP_SPINCOUNT" in os.environ
    if (
        _is_monitoring.get()
        or thread_count == 1
        or has_user_policy
        or not os.access(_CPU_TIMES_PATH, os.R_OK)
    ):
        yield
        return
    stopped = threading.Event()
    monitor = threading.Thread(target=_monitor_load, args=(thread_count, stopped), daemon=True)
    monitor.start()
    try:
        with _is_monitoring.set(True):
            yield
    finally:
        stopped.set()
        monitor.join()


def _monitor_load(thread_count: int, stopped: threading.Event) -> None:
    """Until `stopped`, suppress spinning unless the last interval left CPUs for `thread_count` threads."""
    cpu_count = len(os.sched_getaffinity(0))
    max_load = cpu_count - thread_count + _LOAD_MARGIN
    while not stopped.is_set():
        with _hold_idle_pools((cpu_count - 1) // (thread_count - 1)):
            while _measure_external_load(stopped) > max_load and not stopped.is_set():
                pass
        while _measure_external_load(stopped) <= max_load and not stopped.is_set():
            pass


def _measure_external_load(stopped: threading.Event) -> float:
    """Return the mean number of CPUs that other processes use during the next polling interval."""
    start_seconds = _read_external_cpu_seconds()
    stopped.wait(_POLL_SECONDS)
    return (_read_external_cpu_seconds() - start_seconds) / _POLL_SECONDS


def _read_external_cpu_seconds() -> float:
    """Return a counter of the time in which this process's CPUs ran other processes.

    It subtracts the idle time, so that a sandbox whose counters stand still appears busy, which is safe.
    """
    cpu_names = {f"cpu{index}" for index in os.sched_getaffinity(0)}
    rows = (line.split() for line in _CPU_TIMES_PATH.read_text().splitlines())
    unused_ticks = sum(int(row[column]) for row in rows if row[0] in cpu_names for column in _UNUSED_COLUMNS)
    return len(cpu_names) * time.monotonic() - unused_ticks / os.sysconf("SC_CLK_TCK") - time.process_time()


@contextmanager
def _hold_idle_pools(pool_count: int) -> Iterator[None]:
    """Keep `pool_count` idle thread pools alive, which changes no setting and no result.

    GNU OpenMP reads its wait policy only at start-up, but also stops spinning while it manages more threads
    than there are CPUs.
    """
    released = threading.Event()

    def hold_idle_pool() -> None:
        torch.ones(_PARALLEL_ELEMENT_COUNT, device="cpu")  # Each thread that computes gets a pool of its own.
        released.wait()

    threads = [threading.Thread(target=hold_idle_pool, daemon=True) for _ in range(pool_count)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        released.set()
        for thread in threads:
            thread.join()
