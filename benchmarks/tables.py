"""Render the results file as the Markdown tables of the book's Benchmarks page."""

import argparse
import re
from pathlib import Path

from benchmarks import jobs, survey
from benchmarks.measure import HERE, RESULTS, read_results

PEER_NAMES = "mirt|catsim|py-irt|pyBKT|torch-measure|r-base|r-mirt|r-tam|r-cdm"


def figure(x):
    """Three significant digits, with no exponent."""
    return f"{x:,.0f}" if x >= 100 else f"{x:#.3g}"


def duration(row, scale=1):
    if "seconds" not in row:
        return "failed" if row else "not run"
    seconds = row["seconds"] * scale
    if row.get("capped"):
        return f"over {seconds:,.0f} s"
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def memory(row):
    return f"{row['megabytes']:,.0f} MB" if "megabytes" in row else ""


def verdict(met):
    return "met" if met else "**not met**"


def rows_of(results, key):
    """The job's rows, in the order of its entrants."""
    return {name: results.get(key, {}).get(name, {}) for name in jobs.JOBS[key].entrants}


def against(ours, peers):
    """Our accuracy against the most accurate peer's, which need not be the fastest."""
    if not peers:
        return "no peer finished"
    if any(ours["error"] > peer["error"] + peer["margin"] for peer in peers):
        return "**worse**"
    better = all(ours["error"] < peer["error"] - peer["margin"] for peer in peers)
    return "better" if better else "the same"


def summary(results):
    yield "Job", "irtlib", "Fastest peer", "Speed-up", "Target", "Speed", "Accuracy"
    for key, job in jobs.JOBS.items():
        peers = {name: row for name, row in rows_of(results, key).items() if "seconds" in row}
        ours = peers.pop("irtlib", {})
        if not (job.has_peers and "error" in ours and peers):
            continue
        name = min(peers, key=lambda name: peers[name]["seconds"] * job.scale.get(name, 1))
        peer, scale = peers[name], job.scale.get(name, 1)
        ratio = peer["seconds"] * scale / ours["seconds"]
        if absent := len(job.entrants) - 1 - len(peers):
            name += f"; {absent} more not timed"
        yield (
            job.title,
            duration(ours),
            f"{duration(peer, scale)}{'†' * (scale > 1)} ({name})",
            f"{'over ' * ('capped' in peer)}{figure(ratio)}×",
            f"{job.speedup}×" if job.speedup else "none",
            verdict(ratio >= job.speedup) if job.speedup else "",
            against(ours, [row for row in peers.values() if "error" in row]),
        )


def peers(results):
    yield "Job", "Package", "Time", "Peak memory", "Accuracy"
    for key, job in jobs.JOBS.items():
        for i, (name, row) in enumerate(rows_of(results, key).items() if job.has_peers else ()):
            scale = job.scale.get(name, 1)
            time = duration(row, scale) + "†" * (scale > 1)
            yield "" if i else job.title, name, time, memory(row), row.get("accuracy", "")


def rules(results):
    yield "Design", "Time", "Against `fisher`", f"Within {jobs.RULES_WITHIN}×", "Accuracy"
    rows = rows_of(results, "cat-rules")
    for name, row in rows.items():
        cells = "", "", ""
        if "error" in row and "error" in rows["irtlib fisher"]:
            ratio = row["seconds"] / rows["irtlib fisher"]["seconds"]
            cells = f"{figure(ratio)}×", verdict(ratio <= jobs.RULES_WITHIN), row["accuracy"]
        yield name.removeprefix("irtlib "), duration(row), *cells


def scale(results):
    yield "Job", "Time", "Against a tenth the size", "Peak memory", "Target", "Accuracy"
    for key in (key for key in jobs.JOBS if key.startswith(("log-", "study-"))):
        smaller, most, megabytes = jobs.GROWTH.get(key, (None, None, None))
        for name, row in rows_of(results, key).items():
            base, growth, target = results.get(smaller, {}).get(name, {}), "", ""
            if "error" in row and "error" in base:
                ratio = row["seconds"] / base["seconds"]
                growth = f"{figure(ratio)}×"
                met = ratio <= most and row["megabytes"] <= megabytes
                target = f"{most}×, {megabytes:,} MB: {verdict(met)}"
            title = jobs.JOBS[key].title + name.removeprefix("irtlib").replace(" ", ", ")
            yield title, duration(row), growth, memory(row), target, row.get("accuracy", "")


def calls(results):
    yield "Call", "Small", "Large", "Peak memory, large"
    for text in survey.CALLS:
        small, large = (results.get(size, {}).get(text, {}) for size in survey.SIZES)
        yield f"`{text.removeprefix('$ ')}`", duration(small), duration(large), memory(large)


def markdown(rows):
    header, *body = rows
    text = "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *body))
    return re.sub(r"(\d) (ms|s|MB)\b", "\\1\N{NO-BREAK SPACE}\\2", text)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tables", description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, help="the file to read")
    parser.add_argument("--out", type=Path, default=HERE / "tables", help="the folder to write")
    arguments = parser.parse_args()
    results = read_results(arguments.results)
    pins = re.findall(rf" ({PEER_NAMES})==?(\S+)", (HERE / "setup_peers.sh").read_text())
    pages = {table.__name__: markdown(table(results)) for table in TABLES}
    pages["setting"] = f"{results['setting']}. Peers: {', '.join(map(' '.join, pins))}.\n"
    arguments.out.mkdir(exist_ok=True)
    for name, text in pages.items():
        (arguments.out / f"{name}.md").write_text(text)
    print(*pages.values(), sep="\n")


TABLES = (summary, peers, rules, scale, calls)

if __name__ == "__main__":
    main()
