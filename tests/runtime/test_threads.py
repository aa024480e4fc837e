import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from wordgan.runtime import threads

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.process_cpu_count() < 2, reason="needs Linux and two CPUs"
)

# Prints the CPU seconds that torch's workers spend waiting, with the load of other processes simulated.
SCRIPT = """
import time
import torch
from wordgan.runtime import threads

def measure_waiting():
    time.sleep(0.3)
    start = time.process_time() - time.thread_time()
    for _ in range(20):
        torch.ones(1 << 16)
        time.sleep(0.02)
    return time.process_time() - time.thread_time() - start

load = 0
threads._measure_external_load = lambda stopped: stopped.wait(0.05) or load
torch.set_num_threads(2)
with threads.limit_spin_waiting():
    print(measure_waiting())
    load = 10_000
    print(measure_waiting())
    assert torch.get_num_threads() == 2
print(measure_waiting())
"""


def test_workers_stop_spinning_only_under_load_inside_the_block():
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment)
    idle, busy, after = map(float, output.split())
    assert busy < min(idle, after) / 2


def test_external_cpu_seconds_exclude_own_and_unused_time_and_other_cpus(tmp_path, monkeypatch):
    path = tmp_path / "stat"
    second = os.sysconf("SC_CLK_TCK")
    path.write_text(
        "".join(f"{name} 7 7 7 {3 * second} {second} 7 7 {second} 0 0\n" for name in ("cpu", "cpu0", "cpu1"))
    )
    monkeypatch.setattr(threads, "_CPU_TIMES_PATH", path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1})
    monkeypatch.setattr(threads, "time", SimpleNamespace(monotonic=lambda: 20, process_time=lambda: 4))
    assert threads._read_external_cpu_seconds() == 20 - 5 - 4
