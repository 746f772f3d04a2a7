"""Fail if LaTeX's log shows a broken reference, or anything that runs off the page.

Usage: python book/tools/check_pdf.py _build/latex/estimating-ability.log
"""

import re
import sys
from pathlib import Path

BROKEN = re.compile(r"^.*(?:undefined|multiply.defined).*$", re.MULTILINE)
OVERFULL = re.compile(r"^Overfull \\[hv]box \(([\d.]+)pt.*$", re.MULTILINE)
MARGIN = 20  # points that a line may stick out by


def faults(log: str) -> list[str]:
    broken = [line for line in BROKEN.findall(log) if "Font" not in line]
    return broken + [match[0] for match in OVERFULL.finditer(log) if float(match[1]) > MARGIN]


if __name__ == "__main__":
    found = faults(Path(sys.argv[1]).read_text(encoding="utf-8", errors="replace"))
    sys.exit("\n".join(found) or None)
