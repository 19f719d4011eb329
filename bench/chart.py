#!/usr/bin/env python3
"""Draw the headline ratios as SVG, from the JSON of `run.py compile` and `run.py runtime`."""

import argparse
import json
from pathlib import Path
from typing import Any

TITLE = "Riddle's time over the peer's: shorter is faster"
LABEL_WIDTH = 290
BAR_WIDTH = 300
ROW_HEIGHT = 26


def headlines(builds: dict[str, Any], programs: dict[str, Any]) -> list[tuple[str, float]]:
    build = {row["name"]: row["ratios"] for row in builds["benchmarks"]}
    means = programs["geomeans"]
    return [
        ("Clean build, against go build", build["debug"]["riddle/go"]),
        ("Rebuild after an edit, against go build", build["edit"]["riddle/go"]),
        ("Check, against cargo check", build["check"]["riddle/rust"]),
        ("Compute programs, against rustc -O", means["compute"]["riddle/rust"]),
        ("Linked data, against Go", means["heap"]["riddle/go"]),
        ("Linked data, against Rust", means["heap"]["riddle/rust"]),
    ]


def draw(rows: list[tuple[str, float]]) -> str:
    unit = BAR_WIDTH / max(1.0, *(ratio for _, ratio in rows))
    width, bottom = LABEL_WIDTH + BAR_WIDTH + 70, ROW_HEIGHT * (len(rows) + 1) + 10
    parity = LABEL_WIDTH + unit
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 24}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="10" y="20" font-weight="bold">{TITLE}</text>',
        f'<path d="M{parity:.0f} 30V{bottom}" stroke="gray" stroke-dasharray="4 3"/>',
        f'<text x="{parity:.0f}" y="{bottom + 14}" text-anchor="middle" fill="gray">peer</text>',
    ]
    for index, (label, ratio) in enumerate(rows):
        top, length = ROW_HEIGHT * (index + 1) + 10, ratio * unit
        parts += [
            f'<text x="{LABEL_WIDTH - 8}" y="{top + 14}" text-anchor="end">{label}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.0f}" height="18" fill="#2b6cb0"/>',
            f'<text x="{LABEL_WIDTH + length + 6:.0f}" y="{top + 14}">{ratio:.2f}</text>',
        ]
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compile", type=Path)
    parser.add_argument("runtime", type=Path)
    args = parser.parse_args()
    builds, programs = (json.loads(path.read_bytes()) for path in (args.compile, args.runtime))
    print(draw(headlines(builds, programs)))


if __name__ == "__main__":
    main()
