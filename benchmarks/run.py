"""Run irtlib and its peers side by side, and merge the times into the results file."""

import argparse
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.jobs import JOBS, ON_REQUEST
from benchmarks.measure import RESULTS, measure, record

OUR_CAP = 600  # seconds


def pooled(job, command, cap):
    """The root mean square of the errors on several data sets. Nothing here is timed."""

    def error(seed):
        with TemporaryDirectory() as temporary:
            job.write(folder := Path(temporary), seed=seed)
            measure(command, folder, cap, slow=0)
            return job.evaluate(folder)["error"]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        rmse = math.sqrt(fmean(e**2 for e in pool.map(error, range(job.data_sets))))
    text = f"RMSE {rmse:.4f} over {job.data_sets} data sets"
    return {"error": rmse, "margin": 0.01 * rmse, "accuracy": text}


def run(key, arguments):
    job, finished = JOBS[key], []
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        job.write(folder, *([getattr(arguments, key)] if job.real else []))
        for name, command in job.entrants.items():
            if not re.search(arguments.only, name):
                continue
            (folder / "result.csv").unlink(missing_ok=True)
            cap = arguments.cap or (OUR_CAP if name.startswith("irtlib") else job.cap)
            row = measure(command, folder, cap)
            if "runs" in row:
                row |= job.evaluate(folder)
                finished.append((name, row, cap))
            record(arguments.results, key, name, row)
    for name, row, cap in finished if job.data_sets > 1 else []:
        record(arguments.results, key, name, row | pooled(job, job.entrants[name], cap))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.run", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--ednet", type=Path, help="the folder of ednet_kt1_sample.csv.gz")
    parser.add_argument("--cloze", type=Path, help="the folder of cloze.csv.gz and cloze_items.csv")
    parser.add_argument("--only", default="", help="a pattern for the entrants, such as irtlib")
    parser.add_argument("--cap", type=float, help="seconds allowed for any one run")
    parser.add_argument("--results", type=Path, default=RESULTS, help="the file to merge into")
    arguments = parser.parse_args()
    if unknown := set(arguments.jobs) - set(JOBS):
        parser.error(f"no such job: {', '.join(unknown)}")
    for key in arguments.jobs or [key for key in JOBS if key not in ON_REQUEST]:
        if JOBS[key].real and not getattr(arguments, key):
            print(f"{key} | skipped: it needs --{key} FOLDER")
        else:
            run(key, arguments)


if __name__ == "__main__":
    main()
