"""Run the studies whose names match a pattern, and rewrite the table of all of them."""

import argparse
import json
import re
import time
from pathlib import Path

from benchmarks.trust import adaptive, fits, populations, scores, skills, verdicts
from benchmarks.trust.claims import Claim

RESULTS = Path(__file__).with_name("results.json")
TABLE = Path(__file__).parents[1] / "tables" / "trust.md"
SECTIONS = {
    "Scores from a known bank": scores.STUDIES,
    "Fitted students, questions and predictions": fits.STUDIES,
    "Groups, links and designs": populations.STUDIES,
    "Checks and verdicts on sound questions": verdicts.STUDIES,
    "Diagnosis": skills.STUDIES,
    "Adaptive tests": adaptive.STUDIES,
}
HEADER = "| Setting | Number | Claim | Measured | Verdict |\n|---|---|---|---|---|"


def lines(setting: str, rows: list[dict]) -> list[str]:
    found = []
    for row in rows:
        claim, value, error = Claim(*row["claim"]), row["value"], row["error"]
        cells = "" if found else setting, row["number"], claim, f"{value:.3f} ± {error:.3f}"
        found.append(f"| {' | '.join(map(str, cells))} | {claim.verdict(value, error)} |")
    return found


def table(results: dict[str, list[dict]]) -> str:
    parts = []
    for heading, studies in SECTIONS.items():
        rows = [line for s in studies for line in lines(s.setting, results.get(s.setting, []))]
        parts.append("\n".join([f"## {heading}", "", HEADER, *rows, ""]))
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="matches a heading or a setting")
    pattern = parser.parse_args().pattern
    studies = {f"{h}: {s.setting}": s for h, section in SECTIONS.items() for s in section}
    earlier = json.loads(RESULTS.read_text("utf-8")) if RESULTS.exists() else {}
    results = {s.setting: earlier.get(s.setting, []) for s in studies.values()}
    for name, study in studies.items():
        if re.search(pattern, name):
            start = time.process_time()
            results[study.setting] = rows = study.run()
            seconds = time.process_time() - start
            print(*lines(f"{study.setting} ({seconds:.1f} s)", rows), sep="\n", flush=True)
            RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")
    TABLE.write_text(table(results), "utf-8")


if __name__ == "__main__":
    main()
