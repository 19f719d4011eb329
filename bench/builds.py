#!/usr/bin/env python3
"""Build times beyond those of `run.py compile`: other kinds of edit, and other kinds of code.

`edits` times `riddlec`, from a fresh process, after each kind of edit to the generated package. No
edit changes what the program prints, which is checked. `shapes` times clean builds of code that the
generated package lacks, beside `rustc` where there is a Rust twin.
"""

from __future__ import annotations

import argparse
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from generate import generate, parse_lines
from generator import shapes
from generator.notation import to_rust
from run import Failure, execute, expect_output, note

REPOSITORY = Path(__file__).resolve().parent.parent
Files = dict[str, str]

CHECK = ["riddlec", "main.rid"]
DEBUG = [*CHECK, "-o", "main"]
RELEASE = [*DEBUG, "-O"]
RUSTC = ["rustc", "--edition", "2024", "-Awarnings", "main.rs"]

# Added to a module in the middle of the package, which every edit but one then changes.
SUBJECT = "subject"
RUN = "pub fun run(seed: u64) -> u64 {\n    let mut acc = seed;"
PLANTED = """\
struct Tag {
    id: u64,
}

fun label(_given: &str) -> &str {
    "fixed"
}

pub fun run(seed: u64) -> u64 {
    let tag = Tag { id: label(String::from("given").as_str()).len() as u64 };
    let mut acc = seed + tag.id * 0;"""


@dataclass(frozen=True)
class Edit:
    """Each change is a module, a piece of its text and what replaces it."""

    name: str
    changes: Sequence[tuple[str, str, str]]
    fails: bool = False
    follows: Edit | None = None


ZERO = "tag.id * 0"
TYPE_ERROR = Edit("a type error", [(SUBJECT, ZERO, "tag.missing")], fails=True)
EDITS = (
    Edit("a body", [(SUBJECT, ZERO, "tag.id * 0 * 2")]),
    Edit("a new first line", [(SUBJECT, "use crate::", "// A remark.\nuse crate::")]),
    Edit(
        "a new function",
        [
            (SUBJECT, "struct Tag", "fun zero() -> u64 { 0 }\nstruct Tag"),
            (SUBJECT, ZERO, "tag.id * zero()"),
        ],
    ),
    Edit(
        "a signature",
        [
            (SUBJECT, "run(seed: u64)", "run(_extra: u8, seed: u64)"),
            ("main", f"{SUBJECT}::run(", f"{SUBJECT}::run(2, "),
        ],
    ),
    Edit(
        "a struct",
        [
            (SUBJECT, "struct Tag {", "struct Tag {\n    _extra: u8,"),
            (SUBJECT, "Tag { id", "Tag { _extra: 1, id"),
        ],
    ),
    Edit("a summary", [(SUBJECT, '"fixed"', "&_given[..]")]),
    Edit("a generic function", [("util", "x = mix(x, rule", "x = mix(x + 2 - 2, rule")]),
    TYPE_ERROR,
    Edit("its repair", [(SUBJECT, ZERO, "0 * tag.id")], follows=TYPE_ERROR),
    Edit(
        "a borrow error",
        [(SUBJECT, ZERO, "{ let mut n = 2; let held = &n; n = tag.id; *held + n }")],
        fails=True,
    ),
)


class Package:
    """A directory of sources, with a cache of its own in which only `std` is warm."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.cache, self.kept_cache = directory / "cache", directory / "kept-cache"
        self.write({"main.rid": "fun main() {}\n"})
        self.time(DEBUG)
        self.keep_cache()

    def keep_cache(self) -> None:
        shutil.rmtree(self.kept_cache, ignore_errors=True)
        shutil.copytree(self.cache, self.kept_cache)

    def restore_cache(self) -> None:
        shutil.rmtree(self.cache)
        shutil.copytree(self.kept_cache, self.cache)

    def write(self, files: Files) -> None:
        self.directory.mkdir(exist_ok=True)
        for name, text in files.items():
            (self.directory / name).write_text(text)

    def time(self, command: Sequence[str], fails: bool = False) -> float:
        if fails:
            command = ["sh", "-c", '"$@"; test $? = 1', "sh", *command]
        return execute(command, self.directory, {"CLUE_HOME": str(self.cache)}).seconds

    def time_clean(self, command: Sequence[str]) -> float:
        self.restore_cache()
        return self.time(command)

    def expect(self, output: str | None) -> str:
        """Run the program, which must print `output` if that is given."""
        sample = execute(["./main"], self.directory)
        expect_output(sample, output or sample.output)
        return sample.output


def modules(lines: int, language: str) -> Files:
    """The text of each module of the generated package."""
    prefix, files = f"{language}/src/", generate(lines, seed=1, edit=0)
    return {Path(path).stem: text for path, text in files.items() if path.startswith(prefix)}


def editable_package(lines: int) -> Files:
    sources = modules(lines, "riddle")
    middle = list(sources)[len(sources) // 2]
    sources[SUBJECT] = sources.pop(middle).replace(RUN, PLANTED)
    return {name: re.sub(rf"\b{middle}\b", SUBJECT, text) for name, text in sources.items()}


def edited(sources: Files, edit: Edit | None) -> Files:
    sources = dict(sources)
    for module, old, new in edit.changes if edit else ():
        if old not in sources[module]:
            raise Failure(f"`{module}` has no `{old}` to edit")
        sources[module] = sources[module].replace(old, new, 1)
    return {f"{name}.rid": text for name, text in sources.items()}


def row(name: str, figures: Sequence[float | None]) -> str:
    return f"| {name} | {' | '.join('-' if it is None else f'{it:.3f}' for it in figures)} |"


def header(*columns: str) -> Iterator[str]:
    yield f"| | {' | '.join(columns)} |"
    yield "| --- |" + " ---: |" * len(columns)


def time_edits(args: argparse.Namespace, package: Package) -> Iterator[str]:
    sources = editable_package(args.lines)
    commands = [CHECK, DEBUG] if args.no_release else [CHECK, DEBUG, RELEASE]
    package.write(edited(sources, None))
    yield from header(*("check s", "debug s", "release s")[: len(commands)])
    yield row("a clean build", [package.time(command) for command in commands])
    output = package.expect(None)

    def rebuild(edit: Edit, command: Sequence[str]) -> float:
        package.restore_cache()
        if edit.follows:
            package.write(edited(sources, edit.follows))
            package.time(command, edit.follows.fails)
        package.write(edited(sources, edit))
        seconds = package.time(command, edit.fails)
        if command != CHECK and not edit.fails:
            package.expect(output)
        return seconds

    def median(edit: Edit, command: Sequence[str]) -> float:
        runs = 1 if command == RELEASE else args.runs
        return statistics.median(rebuild(edit, command) for _ in range(runs))

    package.keep_cache()
    for edit in EDITS:
        yield row(edit.name, [median(edit, command) for command in commands])


def one_file(lines: int, language: str) -> str:
    sources = modules(lines, language)
    inline = re.compile(r"^mod (\w+);$", re.MULTILINE)
    return inline.sub(lambda name: f"mod {name[1]} {{\n{sources[name[1]]}}}", sources["main"])


def programs() -> Iterator[tuple[str, str, str | None]]:
    """The name of each, its text, and that of its twin in Rust."""
    for name, text in (("iterators", shapes.iterators(500)), ("derives", shapes.derives(500))):
        yield name, text, to_rust(text)
    yield "one file", one_file(50_000, "riddle"), one_file(50_000, "rust")
    for path in sorted((REPOSITORY / "tests" / "programs").glob("*.rid")):
        yield path.stem, path.read_text(), None


def time_shapes(args: argparse.Namespace, package: Package) -> Iterator[str]:
    def median(time: Callable[[Sequence[str]], float], command: Sequence[str]) -> float:
        return statistics.median(time(command) for _ in range(args.runs))

    yield from header("check s", "debug s", "rustc check s", "rustc debug s")
    for name, text, twin in programs():
        package.write({"main.rid": text, "main.rs": twin or ""})
        figures: list[float | None] = [median(package.time_clean, it) for it in (CHECK, DEBUG)]
        if twin and shutil.which("rustc") and not args.no_rust:
            output = package.expect(None)
            figures += [package.time([*RUSTC, flag]) for flag in ("--emit=metadata", "-g")]
            package.expect(output)
        yield row(f"{name}, {text.count(chr(10)):,} lines", [*figures, None, None][:4])


def main() -> int:
    tables = {"edits": time_edits, "shapes": time_shapes}
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--only", choices=tables, help="one of the tables")
    parser.add_argument("--lines", type=parse_lines, default="100k", help="for the edits")
    parser.add_argument("--runs", type=int, default=3, help="release builds and rustc run once")
    parser.add_argument("--no-release", action="store_true", help="leave out release builds")
    parser.add_argument("--no-rust", action="store_true", help="leave out rustc")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="riddle-bench-") as scratch:
        try:
            for name in [args.only] if args.only else tables:
                for line in tables[name](args, Package(Path(scratch, name))):
                    print(line, flush=True)
                print()
        except Failure as failure:
            note(f"error: {failure}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
