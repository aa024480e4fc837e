import json
import os
import platform
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc")

# Prints the environment variables that the statement set, and the MB that stay resident of 400 freed ones.
SCRIPT = """
import json, os
import numpy as np
from wordgan.runtime.allocator import get_resident_bytes
{setup}
environment = dict(os.environ)
{statement}
resident_bytes = get_resident_bytes()
arrays = [np.ones(20 << 20, np.uint8) for _ in range(20)]
del arrays
changes = dict(os.environ.items() - environment.items())
print(json.dumps([changes, (get_resident_bytes() - resident_bytes) >> 20]))
"""


def measure_process_changes(setup, statement, **variables):
    script = SCRIPT.format(setup=setup, statement=statement)
    environment = {name: value for name, value in os.environ.items() if not name.endswith("CACHE_CAPACITY")}
    return json.loads(subprocess.check_output([sys.executable, "-c", script], env=environment | variables))


def test_library_leaves_allocator_and_environment_unchanged(make_tiny_config):
    # torch sets a variable of its own when its first optimizer is made.
    setup = (
        "import torch, wordgan; torch.optim.SGD([torch.ones(1)]); from wordgan.text.grammar import sentences"
    )
    statement = f"wordgan.train(sentences(100, 0), steps=8, **{make_tiny_config()}).generate(1, raw=True)"
    changes, retained_megabytes = measure_process_changes(setup, statement)
    assert changes == {}
    assert retained_megabytes < 100


def test_tune_process_retains_freed_memory_and_respects_the_environment():
    setup = "from wordgan.runtime.process import tune_process"
    changes, retained_megabytes = measure_process_changes(setup, "tune_process()", LRU_CACHE_CAPACITY="7")
    assert changes["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] == "256"
    assert "LRU_CACHE_CAPACITY" not in changes
    assert retained_megabytes > 300
