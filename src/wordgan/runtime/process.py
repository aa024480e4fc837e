"""Process-wide tuning, for a program that owns its process. The library never applies it to a caller's."""

import gc
import os

from wordgan.runtime.allocator import MAX_RETAINED_BYTES, load_glibc

# oneDNN compiles a kernel for each shape, and by default caches over a gigabyte of them.
_ENVIRONMENT_DEFAULTS = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "256", "LRU_CACHE_CAPACITY": "256"}
# By default glibc unmaps each step's freed tensors, and the next step waits for page faults.
# Each entry is mallopt's parameter and value, under the variable by which a user would set it.
_MALLOC_OPTIONS = {
    "MALLOC_TRIM_THRESHOLD_": (-1, MAX_RETAINED_BYTES),
    "MALLOC_MMAP_THRESHOLD_": (-3, 32 << 20),
}
# Importing torch allocates a million objects, which the default threshold traverses again and again.
_GC_THRESHOLD = 100_000


def tune_process() -> None:
    """Tune the garbage collector, and whatever the environment leaves unset of malloc and oneDNN.

    Call it before importing torch.
    """
    gc.set_threshold(_GC_THRESHOLD)
    for variable, value in _ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(variable, value)
    if glibc := load_glibc():
        for variable, option in _MALLOC_OPTIONS.items():
            if variable not in os.environ:
                glibc.mallopt(*option)
