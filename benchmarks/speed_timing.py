"""How speed.py times a job: in a fresh process, so that the peak memory is the job's own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import Any

type Result = dict[str, Any]

CPU_TIME_VARIABLE = "WORDGAN_BENCHMARK_CPU_TIME"


def time_call(function: Callable[[], object]) -> float:
    clock = time.process_time if CPU_TIME_VARIABLE in os.environ else time.perf_counter
    start_time = clock()
    function()
    return clock() - start_time


def time_repeated_calls(function: Callable[[], object], min_seconds: float = 2.0) -> float:
    """Return the median duration of as many calls as fill `min_seconds`, after one warm-up call."""
    function()
    durations = [time_call(function)]
    while sum(durations) < min_seconds:
        durations.append(time_call(function))
    return median(durations)


def time_command(
    arguments: Sequence[object], until_first_line: bool = False, python: str = sys.executable
) -> Result:
    """Run `python` with `arguments`, and return its seconds, its peak MB and its last line of output."""
    start_time = time.perf_counter()
    first_line_time = None
    last_line = b""
    with subprocess.Popen([python, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        for last_line in process.stdout:  # noqa: B007
            first_line_time = first_line_time or time.perf_counter()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This command failed: python {' '.join(map(str, arguments))}")
    wall_seconds = (first_line_time if until_first_line else time.perf_counter()) - start_time
    seconds = usage.ru_utime + usage.ru_stime if CPU_TIME_VARIABLE in os.environ else wall_seconds
    return {"seconds": seconds, "MB": usage.ru_maxrss // 1024, "last_line": last_line}


def run_worker(name: str, *arguments: object) -> Result:
    """Return the result and peak MB of `name`, which is "ours.FUNCTION" or "peers.FUNCTION"."""
    module, function = name.split(".")
    return run_script(module, function, json.dumps(arguments, default=str))


def run_script(module: str, *arguments: object, python: str = sys.executable) -> Result:
    """Return the JSON that the script speed_`module`.py prints last, with its peak MB."""
    result = time_command([Path(__file__).with_name(f"speed_{module}.py"), *arguments], python=python)
    return json.loads(result["last_line"]) | {"MB": result["MB"]}


def dispatch_worker(functions: Mapping[str, Any]) -> None:
    """Call the function that `run_worker` named on the command line, and print its result."""
    print(json.dumps(functions[sys.argv[1]](*json.loads(sys.argv[2]))))
