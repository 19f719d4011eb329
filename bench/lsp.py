#!/usr/bin/env python3
"""Measure `riddle-lsp` over the protocol, on the generated package.

Opens the package, then edits one function body again and again. After each edit it times one of
the diagnostics, a hover or a completion, in turn, so that none profits from another's work.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Client:
    """Speaks to one server about one open file."""

    def __init__(self, server: str, root: Path, file: Path, environment: dict[str, str]):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([server], stdin=pipe, stdout=pipe, env=environment)
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.document = {"uri": file.as_uri()}
        self.version = self.last_id = 0
        self.checked = -1
        self.request("initialize", {"rootUri": root.as_uri(), "capabilities": {}})
        self.send("initialized", {})
        opened = {**self.document, "languageId": "riddle", "version": 0, "text": file.read_text()}
        self.send("textDocument/didOpen", {"textDocument": opened})

    def send(self, method: str, params: Json | None, **more: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def receive(self) -> Json:
        length = int(self.output.readline().split(b":")[1])
        self.output.readline()
        message: Json = json.loads(self.output.read(length))
        params = message.get("params") or {}
        if params.get("uri") == self.document["uri"] and params.get("version") == self.version:
            if any(found["severity"] == 1 for found in params["diagnostics"]):
                sys.exit(f"the package has errors: {params['diagnostics']}")
            self.checked = self.version
        return message

    def request(self, method: str, params: Json | None) -> Json:
        self.last_id += 1
        self.send(method, params, id=self.last_id)
        while (message := self.receive()).get("id") != self.last_id:
            pass
        if "error" in message:
            sys.exit(f"{method} failed: {message['error']}")
        result: Json = message["result"]
        return result

    def ask(self, method: str, position: Json) -> None:
        params = {"textDocument": self.document, "position": position}
        answer = self.request(f"textDocument/{method}", params)
        if not answer or answer.get("items") == []:
            sys.exit(f"{method} found nothing")

    def await_diagnostics(self) -> None:
        while self.checked != self.version:
            self.receive()

    def replace_lines(self, start: int, end: int, text: str) -> None:
        self.version += 1
        span = {"start": {"line": start, "character": 0}, "end": {"line": end, "character": 0}}
        document = {**self.document, "version": self.version}
        changes = [{"range": span, "text": text}]
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def resident_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024

    def close(self) -> None:
        self.request("shutdown", None)
        self.send("exit", None)
        self.process.wait()


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def measure_edits(client: Client, lines: list[str], edits: int) -> None:
    header = next(n for n, line in enumerate(lines) if re.match(r"(pub )?fun .*\{$", line))
    name = {"line": header, "character": lines[header].index("fun ") + 4}
    statement = '    let _ = "text".len() + {};\n'
    dot = {"line": header + 1, "character": statement.index(".") + 1}
    waits: dict[str, Callable[[], None]] = {
        "diagnostics": client.await_diagnostics,
        "hover": lambda: client.ask("hover", name),
        "completion": lambda: client.ask("completion", dot),
    }
    times: dict[str, list[float]] = {kind: [] for kind in waits}
    memory = []
    client.replace_lines(header + 1, header + 1, statement.format(0))
    for edit in range(edits):
        kind = list(waits)[edit % len(waits)]
        client.replace_lines(header + 1, header + 2, statement.format(edit + 1))
        times[kind].append(milliseconds(waits[kind]))
        client.await_diagnostics()
        if (edit + 1) % (edits // 5) == 0:
            memory.append(f"{client.resident_megabytes():.0f}")
    for kind, taken in times.items():
        p95 = statistics.quantiles(taken, n=20)[-1]
        print(f"{kind} after an edit: median {statistics.median(taken):.1f} ms, p95 {p95:.1f} ms")
    print(f"memory after each fifth of {edits} edits: {', '.join(memory)} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", default="100k", help="size of the package (default: 100k)")
    parser.add_argument("--edits", type=int, default=5000, help="at least 15 (default: 5000)")
    parser.add_argument("--server", default="riddle-lsp")
    parser.add_argument("--clue", default="clue")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        generate = [sys.executable, str(Path(__file__).with_name("generate.py")), directory]
        subprocess.run([*generate, "--lines", options.lines], check=True, stdout=subprocess.DEVNULL)
        root = Path(directory, "riddle").resolve()
        environment = {**os.environ, "CLUE_HOME": str(Path(directory, "home"))}
        check = [options.clue, "check", root]
        taken = milliseconds(
            lambda: subprocess.run(check, check=True, capture_output=True, env=environment)
        )
        print(f"clean clue check: {taken:.0f} ms")

        files = sorted(root.glob("src/**/*.rid"))
        file = files[len(files) // 2]
        start = time.perf_counter()
        client = Client(options.server, root, file, environment)
        client.await_diagnostics()
        first = (time.perf_counter() - start) * 1000
        print(f"first diagnostics: {first:.0f} ms, {first / taken:.2f} times that")
        measure_edits(client, file.read_text().splitlines(), max(options.edits, 15))
        client.close()


if __name__ == "__main__":
    main()
