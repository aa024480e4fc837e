import platform
import subprocess
import sys

import pytest

# Every second block is freed, so the free pages are not at the top of the heap.
SCRIPT = """
from wordgan.runtime.allocator import HeapTrimmer, get_resident_bytes
trimmer = HeapTrimmer()
trimmer.trim()
blocks = [b"x" * (100 << 10) for _ in range(2048)]
del blocks[::2]
resident_bytes = get_resident_bytes()
trimmer.trim({max_growth} << 20)
print((resident_bytes - get_resident_bytes()) >> 20)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")
@pytest.mark.parametrize(("max_growth", "released"), [(512, 0), (64, 100)])
def test_free_pages_are_released_only_above_max_growth(max_growth, released):
    output = subprocess.check_output([sys.executable, "-c", SCRIPT.format(max_growth=max_growth)])
    assert int(output) == pytest.approx(released, abs=6)
