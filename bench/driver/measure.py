"""Times one process."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass

from engines import Command


class Failed(Exception):
    """A process did not succeed. The message is its first line of errors."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    cpu_seconds: float
    peak_mib: float  # never less than this driver's own size, which a child inherits as its peak


def measure(command: Command) -> Sample:
    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        env = os.environ | command.env
        start = time.perf_counter()
        with subprocess.Popen(
            command.argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            errors.seek(0)
            raise Failed(errors.readline().strip() or f"exit status {process.returncode}")
    return Sample(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
