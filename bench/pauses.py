#!/usr/bin/env python3
"""Collector pauses and time per allocation as live data grows, for Riddle and for Go.

Runs `programs/bigheap` with each size of forest. Go stops the world twice in each collection and
marks concurrently in between, so its row has two pauses for each collection.

The time per allocation is that of the whole process, building the forest included. It is given as
wall-clock time, and as processor time in the program and in the kernel. The kernel's part is nearly
all the first touch of each page, which a longer run does not pay again.
"""

import argparse
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from run import SOURCES, Failure, build_program

PROGRAM = Path(__file__).parent / "programs" / "bigheap"
TRACING = {"RGC_DEBUG_STATS": "1", "GODEBUG": "gctrace=1"}
PAUSES = {
    "riddle": re.compile(r"pause ([\d.]+) ms"),
    "go": re.compile(r"([\d.]+)\+[\d.]+\+([\d.]+) ms clock"),
}
COLUMNS = ["pauses", "median ms", "p99 ms", "longest ms", "ns per allocation", "user", "kernel"]
# As in the program: nodes in a MiB of forest, and trees built for each one that is replaced.
NODES_PER_MIB = 16 * 2047
TREES_PER_ROUND = 4


def clocks() -> tuple[float, float, float]:
    """Wall-clock seconds, and those that finished children spent in user and in kernel code."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), usage.ru_utime, usage.ru_stime


def row(language: str, command: list[str], live: int, replaced: int) -> str:
    before = clocks()
    done = subprocess.run(
        [*command, str(live), str(replaced)],
        env={**os.environ, **TRACING},
        capture_output=True,
        text=True,
        check=True,
    )
    seconds = [end - start for start, end in zip(before, clocks(), strict=True)]
    matches = PAUSES[language].finditer(done.stderr)
    pauses = sorted(float(pause) for match in matches for pause in match.groups()) or [0.0]
    p99 = pauses[len(pauses) * 99 // 100]
    allocations = NODES_PER_MIB * (live + TREES_PER_ROUND * replaced)
    nanoseconds = [each * 1e9 / allocations for each in seconds]
    figures = [statistics.median(pauses), p99, pauses[-1], *nanoseconds]
    return f"| {live} | {language} | {len(pauses)} | {' | '.join(f'{it:.2f}' for it in figures)} |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--live", type=int, nargs="+", default=[10, 100, 1024], metavar="MIB")
    parser.add_argument("--replaced", type=int, default=2048, metavar="MIB")
    parser.add_argument("--languages", nargs="+", choices=PAUSES, default=list(PAUSES))
    parser.add_argument("--backend")
    parser.set_defaults(debug=False)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            commands = {}
            for language in options.languages:
                text, directory = (PROGRAM / SOURCES[language]).read_text(), Path(scratch, language)
                commands[language] = build_program(language, text, directory, options)
            print(f"| live MiB | | {' | '.join(COLUMNS)} |")
            print("| ---: | --- |" + " ---: |" * len(COLUMNS))
            for live in options.live:
                for language, command in commands.items():
                    print(row(language, command, live, options.replaced), flush=True)
        except (Failure, OSError, subprocess.CalledProcessError) as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
