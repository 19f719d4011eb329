#!/usr/bin/env python3
"""Records what Rust's standard library prints for each case in this directory.

Each case is respelled as Rust, built with `rustc` and run. Its output is written to the
`.stdout` file that the Riddle build is then held to. Usage: twins.py [CASE.rid...]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
NAMES = {"fun": "fn", "Vector": "Vec", "vector": "vec", "TreeMap": "BTreeMap", "TreeSet": "BTreeSet"}
TOKEN = re.compile(r"""//.*|"(?:\\.|[^"\\])*"|'(?:\\[^']+|\\'|[^'\\])'|\w+|->|\s+|.""")


def respell(source):
    """Renames words, and turns each `[a -> b]` into `|a| b`."""
    out, groups = [], []
    for token in TOKEN.findall(source):
        if token in ("(", "[", "{"):
            groups.append(len(out))
        elif token in (")", "]", "}"):
            token = "" if out[groups.pop()] == "|" else token
        elif token == "->" and groups and out[groups[-1]] == "[":
            out[groups[-1]] = token = "|"
        out.append(NAMES.get(token, token))
    return "".join(out)


def record(case, scratch):
    for name, source in ((case.stem, case), ("auxiliary", HERE / "auxiliary/mod.rid")):
        (scratch / f"{name}.rs").write_text(respell(source.read_text()))
    program = scratch / case.stem
    subprocess.run(["rustc", "--edition=2024", "-Awarnings", "-o", program, f"{program}.rs"], check=True)
    output = subprocess.run([program], stdout=subprocess.PIPE, check=True).stdout
    case.with_suffix(".stdout").write_bytes(output)


if __name__ == "__main__":
    cases = [Path(name) for name in sys.argv[1:]] or sorted(HERE.glob("*.rid"))
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            record(case, Path(scratch))
