"""Time a driver in a process of its own, and keep the results. Needs Linux, for /proc."""

import json
import os
import platform
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from statistics import median

import psutil

HERE = Path(__file__).parent
PEERS = HERE / ".peers"
RESULTS = HERE / "results.json"
SLOW = 5  # seconds; a first run that takes longer is the only one, and a quicker one a warm-up
LOADING = 120  # seconds allowed for what is outside the clock


def python(driver, task, environment=None, **options):
    """The command that serves a task of a Python driver, as a function of the data's folder."""
    executable = PEERS / environment / "bin/python" if environment else sys.executable
    start = [executable, "-m", "benchmarks.drivers", driver, task]
    return lambda folder: [*start, folder, json.dumps(options)]


def r(package, model):
    """The same for an R package."""
    return lambda folder: [
        PEERS / "r/bin/Rscript",
        HERE / "drivers/peers.R",
        package,
        model,
        folder,
    ]


def _reply(process, seconds):
    if not select.select([process.stdout], [], [], seconds)[0]:
        raise TimeoutError
    if not (line := process.stdout.readline()):
        raise ChildProcessError
    return line


def _run_once(process, cap):
    process.stdin.write(b"\n")
    return [float(number) for number in _reply(process, cap).split()]


def _peak_kb(process):
    family = [process, *psutil.Process(process.pid).children(recursive=True)]
    status = "".join(Path(f"/proc/{member.pid}/status").read_text() for member in family)
    return sum(map(int, re.findall(r"VmHWM:\s+(\d+)", status)))


def repeated(first, run_once, repeat_for, slow):
    """The runs that count, each a list that begins with its seconds."""
    runs = [first] if first[0] >= slow else []
    while len(runs) < 15 and first[0] < slow and sum(run[0] for run in runs) < repeat_for:
        runs.append(run_once())
    return runs


def _time(process, cap, repeat_for, slow):
    _reply(process, LOADING)
    try:
        first = _run_once(process, cap)
    except TimeoutError:
        return {"seconds": cap, "capped": True}
    peak_kb = max(_peak_kb(process), first[2])
    runs = repeated(first, lambda: _run_once(process, cap), repeat_for, slow)
    process.stdin.close()
    if process.wait(LOADING):
        raise ChildProcessError
    seconds, cpu, _ = (median(column) for column in zip(*runs, strict=True))
    return {"seconds": seconds, "cpu": cpu, "runs": len(runs), "megabytes": peak_kb * 1024 / 1e6}


def measure(command, folder, cap, repeat_for=2, slow=SLOW):
    """Median seconds and peak memory. A driver that fails is recorded and stops nothing."""
    log, pipe = folder / "driver.log", subprocess.PIPE
    how = {"bufsize": 0, "cwd": HERE.parent, "process_group": 0}
    with (
        log.open("w") as errors,
        subprocess.Popen(command(folder), stdin=pipe, stdout=pipe, stderr=errors, **how) as process,
    ):
        try:
            return _time(process, cap, repeat_for, slow)
        except (OSError, subprocess.TimeoutExpired):
            print(log.read_text()[-1500:], file=sys.stderr)
            return {"failed": True}
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _setting():
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ("irtlib", "numpy", "scipy", "pandas", "torch", "pyro-ppl")
    return (
        f"{processor[1] if processor else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, {psutil.virtual_memory().total / 1e9:.0f} GB, "
        f"OMP_NUM_THREADS {os.environ.get('OMP_NUM_THREADS', 'unset')}, Linux; "
        f"Python {platform.python_version()}, "
        + ", ".join(f"{name} {version(name)}" for name in packages)
    )


def read_results(path):
    return json.loads(path.read_text()) if path.exists() else {}


def record(path, group, name, row):
    """Show a row and merge it into the results file, so that a run may be cut short."""
    row = {key: float(f"{x:.5g}") if isinstance(x, float) else x for key, x in row.items()}
    print(f"{group} | {name} |", *(f"{key}={x}" for key, x in row.items()), flush=True)
    results = read_results(path)
    results["setting"] = _setting()
    results.setdefault(group, {})[name] = row
    path.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n")
