"""Returning glibc's free heap pages to the operating system. Without glibc this does nothing."""

import ctypes
import mmap
import sys
from pathlib import Path

MAX_RETAINED_BYTES = 512 << 20


class HeapTrimmer:
    """Bounds heap fragmentation, which tensors of varying sizes would grow to gigabytes over a long run.

    It changes no setting of the allocator.
    """

    def __init__(self) -> None:
        self._glibc = load_glibc()
        self._min_resident_bytes = sys.maxsize

    def trim(self, max_growth: int = MAX_RETAINED_BYTES) -> None:
        """Release free pages if resident memory exceeds its last minimum by over `max_growth` bytes."""
        if self._glibc is None:
            return
        resident_bytes = get_resident_bytes()
        self._min_resident_bytes = min(self._min_resident_bytes, resident_bytes)
        if resident_bytes > self._min_resident_bytes + max_growth:
            self._glibc.malloc_trim(0)
            self._min_resident_bytes = get_resident_bytes()


def load_glibc() -> ctypes.CDLL | None:
    """Return the process's C library if it is glibc."""
    if sys.platform != "linux":
        return None
    library = ctypes.CDLL(None)
    return library if hasattr(library, "malloc_trim") else None


def get_resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
