"""Source text in two forms at once: Go, and a notation that yields both Riddle and Rust."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from textwrap import dedent


@dataclass(frozen=True)
class Code:
    """The same piece of program in the Riddle-and-Rust notation and in Go."""

    riddle: str
    go: str


def to_riddle(text: str) -> str:
    """The notation is Riddle plus the one lifetime, 'a, that Rust needs."""
    return text.replace("<'a>", "").replace("&'a ", "&")


def to_rust(text: str) -> str:
    """The only square brackets inside a closure of the notation are those of other closures."""
    replaced = 1
    while replaced:
        text, replaced = re.subn(r"\[([\w:, ]+) ->\s+([^\[\]]+)\]", r"|\1| \2", text)
    text = re.sub(r"\bTree(Map|Set)\b", r"BTree\1", text)
    text = re.sub(r"\bfun\b", "fn", text)
    text = re.sub(r"\bVector\b", "Vec", text)
    return text.replace("String::from_str", "String::from").replace(".push_char(", ".push(")


def camel(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def fill(template: str, **values: object) -> str:
    """Replace each $name. The lines of a value are indented like the line it lands on."""

    def fill_line(line: str) -> str:
        newline = "\n" + " " * (len(line) - len(line.lstrip()))
        return re.sub(r"\$([a-z]+)", lambda m: str(values[m[1]]).replace("\n", newline), line)

    return "\n".join(map(fill_line, dedent(template).strip("\n").split("\n")))


def code(riddle: str, go: str, **values: object) -> Code:
    """Fill two templates at once. A value that is a `Code` gives each its own side."""
    return Code(
        fill(riddle, **{k: v.riddle if isinstance(v, Code) else v for k, v in values.items()}),
        fill(go, **{k: v.go if isinstance(v, Code) else v for k, v in values.items()}),
    )


def join(parts: Iterable[Code], separator: str = "\n") -> Code:
    parts = list(parts)
    return Code(
        separator.join(part.riddle for part in parts if part.riddle),
        separator.join(part.go for part in parts if part.go),
    )
