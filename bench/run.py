#!/usr/bin/env python3
"""Measure Riddle against Rust, Go and Java: how fast programs run, and how fast they build.

Tools are found on PATH, and a language whose tools are missing is skipped with a note. Runs
are interleaved, so that a slow minute on the machine falls on every language alike. A time is
reported only if the program printed the right output; any failure makes the exit status 1.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

from generator.notation import to_rust

HERE = Path(__file__).resolve().parent
LANGUAGES = ("riddle", "rust", "go", "java")
MEASURES = ("hello", "check", "debug", "release", "no-change", "edit")
SOURCES = {"riddle": "main.rid", "rust": "main.rs", "go": "main.go", "java": "Main.java"}
VERSION_ARGUMENT = {"go": "version"}
TIME_LIMIT_SECONDS = 1800

# Settings that would make the peers differ from one shell to the next.
UNSET = ("CARGO_TARGET_DIR", "CARGO_INCREMENTAL", "RUSTFLAGS", "RUSTC_WRAPPER", "GOGC", "GOFLAGS")
SET = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOWORK": "off"}

HELLO = {
    "riddle": 'fun main() {\n    println!("MESSAGE");\n}\n',
    "rust": 'fn main() {\n    println!("MESSAGE");\n}\n',
    "go": 'package main\n\nimport "fmt"\n\nfunc main() {\n\tfmt.Println("MESSAGE")\n}\n',
}


class Failure(Exception):
    """A command failed, or a program printed the wrong output."""


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mib: float
    output: str


@dataclass
class Row:
    """One benchmark: its samples by language, and the reason for each language that failed."""

    name: str
    group: str
    samples: dict[str, list[Sample]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def record(self, language: str, sample: Sample) -> None:
        if language not in self.failures:
            self.samples.setdefault(language, []).append(sample)

    def fail(self, language: str, reason: str) -> None:
        note(f"FAILED: {self.name} in {language}: {reason}")
        self.failures[language] = reason
        self.samples.pop(language, None)

    @contextmanager
    def catching(self, language: str) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.fail(language, str(failure))

    def seconds(self, language: str) -> float:
        return statistics.median(sample.seconds for sample in self.samples[language])

    def peak_mib(self, language: str) -> float:
        return statistics.median(sample.peak_mib for sample in self.samples[language])


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


# Running commands.


@cache
def gnu_time() -> str | None:
    """Linux charges a child with its parent's peak memory, so a small parent is needed."""
    path = shutil.which("time")
    if (
        path
        and b"GNU" in subprocess.run([path, "--version"], capture_output=True, check=False).stdout
    ):
        return path
    note("note: GNU time is not on PATH, so no peak memory will read below this script's own")
    return None


def execute(command: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None) -> Sample:
    """Run a command. Peak memory is that of the largest process among it and its children."""
    environment = {k: v for k, v in os.environ.items() if k not in UNSET} | SET | dict(env or {})
    with tempfile.TemporaryDirectory(prefix="riddle-bench-") as scratch:
        stdout, stderr, peak = (Path(scratch, name) for name in ("stdout", "stderr", "peak"))
        timer = gnu_time()
        wrapper = [timer, "-f", "%M", "-o", str(peak)] if timer else []
        with stdout.open("w") as out, stderr.open("w") as err:
            start = time.perf_counter()
            try:
                process = subprocess.Popen(
                    [*wrapper, *command],
                    cwd=cwd,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    start_new_session=True,
                )
            except OSError as error:
                raise Failure(f"cannot start `{command[0]}`: {error}") from error
            watchdog = threading.Timer(TIME_LIMIT_SECONDS, os.killpg, (process.pid, signal.SIGKILL))
            try:
                watchdog.start()
                _, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - start
            except KeyboardInterrupt:
                os.killpg(process.pid, signal.SIGKILL)
                raise
            finally:
                watchdog.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            message = stderr.read_text(errors="replace")[:2000].rstrip()
            raise Failure(f"`{' '.join(command)}` ended with {process.returncode}\n{message}")
        own_kib = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss
        peak_kib = int(peak.read_text()) if timer else own_kib
        return Sample(seconds, peak_kib / 1024, stdout.read_text(errors="replace"))


def expect_output(sample: Sample, expected: str) -> None:
    if sample.output != expected:
        raise Failure(f"printed {sample.output[:200]!r}, expected {expected[:200]!r}")


def find_tools(tools: Mapping[str, Sequence[str]], wanted: Sequence[str]) -> dict[str, str]:
    """The version of each wanted language whose tools are all on PATH."""
    versions = {}
    for language in (language for language in tools if language in wanted):
        missing = [tool for tool in tools[language] if not shutil.which(tool)]
        if missing:
            note(f"note: skipping {language}: {', '.join(missing)} not on PATH")
            continue
        tool = tools[language][0]
        command = [tool, VERSION_ARGUMENT.get(tool, "--version")]
        output = subprocess.run(command, capture_output=True, check=False, text=True).stdout
        versions[language] = output.split("\n")[0] or "unknown version"
    return versions


def rotated(languages: Sequence[str], run: int) -> list[str]:
    """The languages take turns at going first."""
    return [languages[(run + i) % len(languages)] for i in range(len(languages))]


# The `runtime` subcommand.

RUNTIME_TOOLS = {"riddle": ["riddlec"], "rust": ["rustc"], "go": ["go"], "java": ["java", "javac"]}


def build_program(language: str, text: str, directory: Path, args: argparse.Namespace) -> list[str]:
    """Build a program in `directory`, and return the command that runs it."""
    source = SOURCES[language]
    directory.mkdir(parents=True)
    (directory / source).write_text(text)
    profile = [] if args.debug else ["-O"]
    backend = ["--backend", args.backend] if args.backend else []
    build = {
        "riddle": ["riddlec", *profile, *backend, source, "-o", "main"],
        "rust": ["rustc", "--edition", "2024", *profile, source, "-o", "main"],
        "go": ["go", "build", "-o", "main", source],
        "java": ["javac", source],
    }
    execute(build[language], directory)
    return ["java", "-cp", str(directory), "Main"] if language == "java" else [f"{directory}/main"]


def find_programs(directory: Path, only: Sequence[str]) -> list[Row]:
    """A program's group is named by a `// Group:` comment in its Riddle source."""
    rows = []
    for source in sorted(directory.glob(f"*/{SOURCES['riddle']}")):
        match = re.search(r"^// Group: (\w+)$", source.read_text(), re.MULTILINE)
        rows.append(Row(source.parent.name, match[1] if match else "other"))
    if not rows:
        usage_error(f"no programs in {directory}")
    check_names("--only", only, sorted({name for row in rows for name in (row.name, row.group)}))
    rows = [row for row in rows if not only or row.name in only or row.group in only]
    return sorted(rows, key=lambda row: row.group)


def measure_runtime(args: argparse.Namespace, languages: list[str], scratch: Path) -> list[Row]:
    rows = find_programs(args.programs, args.only)
    for row in rows:
        note(f"running {row.name}")
        program = args.programs / row.name
        expected = (program / "expected.txt").read_text()
        commands = {}
        for language in languages:
            source = program / SOURCES[language]
            if source.exists():
                with row.catching(language):
                    directory = scratch / row.name / language
                    commands[language] = build_program(
                        language, source.read_text(), directory, args
                    )
        for run in range(args.runs):
            for language in rotated(list(commands), run):
                if language not in row.failures:
                    with row.catching(language):
                        sample = execute(commands[language], scratch)
                        expect_output(sample, expected)
                        row.record(language, sample)
    return rows


# The `library` subcommand.

LIBRARY_TOOLS = {"riddle": ["riddlec"], "rust": ["rustc"]}
LIBRARY = HERE / "library"
CASE = re.compile(r"^@ (.+): (\d+) ([\d.]+)$", re.MULTILINE)


def measure_topic(
    topic: str, args: argparse.Namespace, languages: list[str], scratch: Path
) -> list[Row]:
    """The cases of one program, each of which times itself and prints what it computed."""
    text = (LIBRARY / "harness.rid").read_text() + (LIBRARY / f"{topic}.rid").read_text()
    whole = Row(topic, topic)
    commands = {}
    for language in languages:
        with whole.catching(language):
            source = to_rust(text) if language == "rust" else text
            commands[language] = build_program(language, source, scratch / topic / language, args)
    rows: dict[str, Row] = {}
    for run in range(args.runs):
        for language in rotated(list(commands), run):
            with whole.catching(language):
                sample = execute(commands[language], scratch)
                for name, result, nanos in CASE.findall(sample.output):
                    row = rows.setdefault(name, Row(name, topic))
                    row.record(language, Sample(float(nanos) / 1e9, sample.peak_mib, result))
    for row in rows.values():
        results = {sample.output for samples in row.samples.values() for sample in samples}
        if len(results) > 1:
            row.fail(languages[0], f"the results differ: {', '.join(sorted(results))}")
    return [*rows.values(), whole] if whole.failures else list(rows.values())


def measure_library(args: argparse.Namespace, languages: list[str], scratch: Path) -> list[Row]:
    topics = sorted({source.stem for source in LIBRARY.glob("*.rid")} - {"harness"})
    check_names("--only", args.only, topics)
    rows = []
    for topic in args.only or topics:
        note(f"running {topic}")
        rows += measure_topic(topic, args, languages, scratch)
    return rows


# The `compile` subcommand.

COMPILE_TOOLS = {"riddle": ["clue", "riddlec"], "rust": ["cargo", "rustc"], "go": ["go"]}


@dataclass(frozen=True)
class Toolchain:
    """`cache_variable` names the directory where the tools cache work outside the package."""

    cache_variable: str
    hello: str
    check: str
    build: str
    build_release: str
    run: str
    run_release: str


TOOLCHAINS = {
    "riddle": Toolchain(
        cache_variable="CLUE_HOME",
        hello="riddlec main.rid -o hello",
        check="clue check",
        build="clue build",
        build_release="clue build --release",
        run="./.clue/build/app",
        run_release="clue run --release",
    ),
    "rust": Toolchain(
        cache_variable="CARGO_HOME",
        hello="rustc main.rs -o hello",
        check="cargo check",
        build="cargo build",
        build_release="cargo build --release",
        run="cargo run",
        run_release="cargo run --release",
    ),
    # Go has one profile and no check mode. The nearest to a check is to compile without linking.
    "go": Toolchain(
        cache_variable="GOCACHE",
        hello="go build -o hello main.go",
        check="go build ./internal/...",
        build="go build -o app .",
        build_release="go build -o app .",
        run="./app",
        run_release="./app",
    ),
}


class Workspace:
    """One language's copy of the generated package, with a cache of its own.

    A clean build starts from a cache that has seen only hello world, in both profiles: the
    standard library is warm and everything that belongs to the package is cold.
    """

    def __init__(self, language: str, scratch: Path, generated: Callable[[int], Path]) -> None:
        self.language = language
        self.tools = TOOLCHAINS[language]
        self.generated = generated
        self.root = scratch / language
        self.package = self.root / "package"
        self.cache = self.root / "cache"
        self.warm_cache = self.root / "warm-cache"
        self.greetings = 0
        self.is_built = False

    def execute(self, command: str, cwd: Path | None = None) -> Sample:
        env = {self.tools.cache_variable: str(self.cache)}
        return execute(command.split(), cwd or self.package, env)

    def warm_up(self, with_documentation: bool) -> None:
        self.cache.mkdir(parents=True)
        self.hello()
        if self.language == "riddle":
            self.execute("riddlec -O main.rid -o hello", self.root / f"hello{self.greetings}")
            if with_documentation:
                self.execute("clue new --vcs none empty", self.root)
                self.execute("clue doc", self.root / "empty")
        shutil.copytree(self.cache, self.warm_cache)

    def hello(self) -> Sample:
        """Build and run a source that no cache has seen."""
        self.greetings += 1
        message = f"Hello, world {self.greetings}!"
        directory = self.root / f"hello{self.greetings}"
        directory.mkdir()
        source = HELLO[self.language].replace("MESSAGE", message)
        (directory / SOURCES[self.language]).write_text(source)
        build = self.execute(self.tools.hello, directory)
        run = self.execute("./hello", directory)
        expect_output(run, message + "\n")
        return Sample(build.seconds + run.seconds, build.peak_mib, run.output)

    def reset(self) -> None:
        for target, source in (
            (self.package, self.generated(0) / self.language),
            (self.cache, self.warm_cache),
        ):
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(source, target)
        self.is_built = False

    def build(self, build: str, run: str) -> Sample:
        """The time and memory of a build, with the output of the program that it made."""
        sample = self.execute(build)
        return Sample(sample.seconds, sample.peak_mib, self.execute(run).output)

    def switch_to(self, revision: int) -> None:
        """Rewrite only the files that differ, as an editor would."""
        sources = self.generated(revision) / self.language
        for source in filter(Path.is_file, sources.rglob("*")):
            target = self.package / source.relative_to(sources)
            if target.read_bytes() != source.read_bytes():
                target.write_bytes(source.read_bytes())

    def measure(self, measure: str) -> Sample:
        if measure == "hello":
            return self.hello()
        if measure in ("check", "debug", "release"):
            self.reset()
        elif not self.is_built:
            self.measure("debug")
        if measure == "check":
            return self.execute(self.tools.check)
        if measure == "release":
            return self.build(self.tools.build_release, self.tools.run_release)
        if measure == "edit":
            self.switch_to(1)
        sample = self.build(self.tools.build, self.tools.run)
        self.is_built = measure != "edit"
        return sample


def check_checksums(rows: Sequence[Row]) -> None:
    """Every build of one revision must print the same checksum, and the edit must change it.

    Rust and Go decide what is right. Riddle on its own is only checked against itself.
    """

    def verify(names: Sequence[str], stale: str | None) -> str | None:
        chosen = [row for row in rows if row.name in names]
        outputs = [
            (language, sample.output)
            for row in chosen
            for language, samples in row.samples.items()
            for sample in samples
        ]
        votes = Counter(output for language, output in outputs if language != "riddle")
        votes = votes or Counter(output for _, output in outputs)
        expected = votes.most_common(1)[0][0] if votes else None
        for row in chosen:
            for language, samples in list(row.samples.items()):
                for output in {sample.output for sample in samples}:
                    if output == stale:
                        row.fail(language, "the edit did not change the checksum")
                    elif not output.strip().isdigit():
                        row.fail(language, f"printed {output[:200]!r}, expected a checksum")
                    elif output != expected:
                        row.fail(language, f"printed {output!r}, expected {expected!r}")
        return expected

    original = verify(["debug", "release", "no-change"], stale=None)
    verify(["edit"], stale=original)


def warm_workspaces(
    args: argparse.Namespace, languages: list[str], scratch: Path, rows: Sequence[Row]
) -> dict[str, Workspace]:
    """A language whose cache cannot be warmed fails in every row."""

    @cache
    def generated(revision: int) -> Path:
        directory = scratch / f"revision{revision}"
        options = ["--lines", args.lines, "--seed", str(args.seed), "--edit", str(revision)]
        command = [sys.executable, "-B", str(HERE / "generate.py"), str(directory), *options]
        result = subprocess.run(command, capture_output=True, check=False, text=True)
        if result.returncode != 0:
            usage_error(result.stderr.strip().split("error: ")[-1])
        if revision == 0:
            note(result.stdout.split(";")[0])
        return directory

    generated(0)
    workspaces = {language: Workspace(language, scratch, generated) for language in languages}
    for language, workspace in workspaces.items():
        try:
            workspace.warm_up(with_documentation=args.command == "tools")
        except Failure as failure:
            for row in rows:
                row.fail(language, str(failure))
    return workspaces


def turns(rows: list[Row], languages: list[str], runs: int) -> Iterator[tuple[Row, str]]:
    """Interleaves the languages over the rows, and leaves out each pair that has failed."""
    for run in range(runs):
        note(f"run {run + 1} of {runs}")
        for row in rows:
            for language in rotated(languages, run):
                if language not in row.failures:
                    yield row, language


def measure_compile(args: argparse.Namespace, languages: list[str], scratch: Path) -> list[Row]:
    check_names("--only", args.only, MEASURES)
    rows = [Row(name, "compile") for name in MEASURES if not args.only or name in args.only]
    workspaces = warm_workspaces(args, languages, scratch, rows)

    # The release build goes last, so that the two rebuilds can start from the debug build.
    ordered = sorted(rows, key=lambda row: row.name == "release")
    for row, language in turns(ordered, languages, args.runs):
        with row.catching(language):
            row.record(language, workspaces[language].measure(row.name))
    check_checksums(rows)
    return rows


# The `tools` subcommand.

TOOL_MEASURES = ("fmt", "doc", "tests")
TEST_COUNT = 1000
PACKAGE_TOOLS = {language: COMPILE_TOOLS[language] for language in ("riddle", "rust")}


def measure_tool(workspace: Workspace, measure: str) -> Sample:
    """One command on a package in which nothing has been built."""
    is_rust = workspace.language == "rust"
    tool = "cargo" if is_rust else "clue"
    workspace.reset()
    if measure == "fmt":
        workspace.execute(f"{tool} fmt")
        return workspace.execute(f"{tool} fmt --check")
    if measure == "doc":
        return workspace.execute(f"{tool} doc")
    test = "#[test]\nfun adds_{0}() {{\n    assert_eq!({0} + 1, 1 + {0});\n}}\n"
    text = "fun main() {}\n" + "".join(map(test.format, range(TEST_COUNT)))
    source = workspace.package / "src" / SOURCES[workspace.language]
    source.write_text(to_rust(text) if is_rust else text)
    sample = workspace.execute(f"{tool} test")
    if f"{TEST_COUNT} passed" not in sample.output:
        raise Failure(f"printed {sample.output[-200:]!r}, expected {TEST_COUNT} tests to pass")
    return sample


def measure_tools(args: argparse.Namespace, languages: list[str], scratch: Path) -> list[Row]:
    check_names("--only", args.only, TOOL_MEASURES)
    rows = [Row(name, "tools") for name in TOOL_MEASURES if not args.only or name in args.only]
    workspaces = warm_workspaces(args, languages, scratch, rows)
    for row, language in turns(rows, languages, args.runs):
        with row.catching(language):
            row.record(language, measure_tool(workspaces[language], row.name))
    return rows


# Reporting.


def time_ratios(row: Row, subject: str) -> dict[str, float]:
    """The subject's median time over each other language's. Below 1, the subject is faster."""
    if subject not in row.samples:
        return {}
    others = [language for language in LANGUAGES if language in row.samples and language != subject]
    return {f"{subject}/{other}": row.seconds(subject) / row.seconds(other) for other in others}


def geomeans(rows: Sequence[Row], subject: str) -> dict[str, dict[str, float]]:
    """By group. A failure withholds the means that it would have been part of."""
    means = {}
    for group in dict.fromkeys(row.group for row in rows):
        members = [row for row in rows if row.group == group]
        failed = {language for row in members for language in row.failures}
        ratios = [time_ratios(row, subject) for row in members]
        means[group] = {
            pair: statistics.geometric_mean(r[pair] for r in ratios if pair in r)
            for pair in dict.fromkeys(pair for r in ratios for pair in r)
            if failed.isdisjoint(pair.split("/"))
        }
    return means


def summarise(rows: Sequence[Row], versions: dict[str, str], with_means: bool) -> dict[str, Any]:
    subject = next(iter(versions))
    return {
        "versions": versions,
        "cpus": os.cpu_count(),
        "benchmarks": [
            {
                "name": row.name,
                "group": row.group,
                "results": {
                    language: {
                        "seconds": row.seconds(language),
                        "peak_mib": row.peak_mib(language),
                        "samples": [sample.seconds for sample in samples],
                    }
                    for language, samples in row.samples.items()
                },
                "ratios": time_ratios(row, subject),
                "failures": row.failures,
            }
            for row in rows
        ],
        "geomeans": geomeans(rows, subject) if with_means else {},
    }


@dataclass(frozen=True)
class Column:
    """A figure that the table gives for each language."""

    key: str
    unit: str
    scale: float
    digits: int


PROCESS_COLUMNS = (Column("seconds", "s", 1, 3), Column("peak_mib", "MiB", 1, 0))
CALL_COLUMNS = (Column("seconds", "µs", 1e6, 3),)


def format_table(summary: Mapping[str, Any], columns: Sequence[Column]) -> str:
    """A Markdown table, followed by the versions of the tools."""
    subject, *others = languages = list(summary["versions"])
    pairs = [f"{subject}/{other}" for other in others]

    def result(benchmark: Mapping[str, Any], language: str, column: Column) -> str:
        if language in benchmark["results"]:
            return f"{benchmark['results'][language][column.key] * column.scale:.{column.digits}f}"
        return "FAILED" if language in benchmark["failures"] else "-"

    def ratios(values: Mapping[str, float]) -> list[str]:
        return [f"{values[pair]:.2f}" if pair in values else "-" for pair in pairs]

    figures = [(language, column) for column in columns for language in languages]
    table = [["", *(f"{language} {column.unit}" for language, column in figures), *pairs]]
    for group in dict.fromkeys(benchmark["group"] for benchmark in summary["benchmarks"]):
        for benchmark in (b for b in summary["benchmarks"] if b["group"] == group):
            cells = [result(benchmark, language, column) for language, column in figures]
            table.append([benchmark["name"], *cells, *ratios(benchmark["ratios"])])
        if pairs and group in summary["geomeans"]:
            blanks = [""] * len(figures)
            table.append([f"{group} geomean", *blanks, *ratios(summary["geomeans"][group])])

    widths = [max(len(cell) for cell in column) for column in zip(*table)]
    table.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = [
        "| " + " | ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]) + " |"
        for name, *cells in table
    ]
    versions = [f"{language}: {version}" for language, version in summary["versions"].items()]
    return "\n".join([*lines, "", *versions])


# The command line.


def usage_error(message: str) -> NoReturn:
    note(f"error: {message}")
    sys.exit(2)


def check_names(option: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            usage_error(f"{option}: `{name}` is not one of {', '.join(known)}")


def parse_arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    commands = parser.add_subparsers(dest="command", required=True)
    runtime = commands.add_parser("runtime", help="time the programs, built with optimisation")
    runtime.add_argument(
        "--programs", type=Path, default=HERE / "programs", metavar="DIR", help="another suite"
    )
    library = commands.add_parser("library", help="time `std` against Rust's, feature by feature")
    for command in (runtime, library):
        command.add_argument("--debug", action="store_true", help="build without optimisation")
        command.add_argument("--backend", help="the code generator for Riddle")
    builds = commands.add_parser("compile", help="time builds of a generated package")
    tools = commands.add_parser("tools", help="time formatting, documenting and testing")
    for command in (builds, tools):
        command.add_argument("--lines", default="100k", help="10k, 100k, 1M, ... (default 100k)")
        command.add_argument("--seed", type=int, default=1, help="for the generator (default 1)")
    for command, runs, choices in (
        (runtime, 5, "programs or groups"),
        (library, 3, "topics"),
        (builds, 3, ",".join(MEASURES)),
        (tools, 5, ",".join(TOOL_MEASURES)),
    ):
        command.add_argument("--runs", type=int, default=runs, help=f"default {runs}")
        command.add_argument("--only", type=names, default=[], metavar="A,B", help=choices)
        command.add_argument(
            "--languages", type=names, default=LANGUAGES, metavar="A,B", help=",".join(LANGUAGES)
        )
        command.add_argument("--json", action="store_true", help="print JSON instead of a table")
    args = parser.parse_args()
    check_names("--languages", args.languages, LANGUAGES)
    if args.runs < 1:
        usage_error("--runs must be at least 1")
    return args


def main() -> int:
    args = parse_arguments()
    tools, measure, columns = {
        "runtime": (RUNTIME_TOOLS, measure_runtime, PROCESS_COLUMNS),
        "library": (LIBRARY_TOOLS, measure_library, CALL_COLUMNS),
        "compile": (COMPILE_TOOLS, measure_compile, PROCESS_COLUMNS),
        "tools": (PACKAGE_TOOLS, measure_tools, PROCESS_COLUMNS),
    }[args.command]
    versions = find_tools(tools, args.languages)
    if not versions:
        note("error: no language is left to measure")
        return 1
    with tempfile.TemporaryDirectory(prefix="riddle-bench-") as scratch:
        rows = measure(args, list(versions), Path(scratch))

    is_generated = args.command in ("compile", "tools")
    summary = summarise(rows, versions, with_means=not is_generated)
    summary["runs"] = args.runs
    if is_generated:
        summary |= {"lines": args.lines, "seed": args.seed}
    print(json.dumps(summary, indent=2) if args.json else format_table(summary, columns))
    return 1 if any(row.failures for row in rows) else 0


if __name__ == "__main__":
    sys.exit(main())
