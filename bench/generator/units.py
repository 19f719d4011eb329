"""The pieces that generated modules are made of.

A unit is a few items in one style (a struct with methods, an enum with a match, ...) behind one
public entry function of type (u64, u64) -> u64. Entries call earlier entries, in their own module
and in others, but only to a fixed depth, so that the program's run time stays linear in its size.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .notation import Code, camel, code, join

MAX_CALL_DEPTH = 4

NOUNS = [
    "account",
    "batch",
    "budget",
    "cargo",
    "channel",
    "client",
    "column",
    "depot",
    "device",
    "event",
    "folder",
    "frame",
    "gauge",
    "grant",
    "invoice",
    "journal",
    "lease",
    "ledger",
    "market",
    "meter",
    "order",
    "packet",
    "parcel",
    "permit",
    "policy",
    "quota",
    "region",
    "report",
    "route",
    "sample",
    "sensor",
    "shift",
    "signal",
    "station",
    "tariff",
    "ticket",
    "track",
    "vendor",
]
VERBS = [
    "adjust",
    "audit",
    "blend",
    "check",
    "collect",
    "combine",
    "estimate",
    "gather",
    "measure",
    "merge",
    "plan",
    "rank",
    "reduce",
    "refresh",
    "resolve",
    "review",
    "scan",
    "settle",
    "tally",
    "update",
    "verify",
    "weigh",
]
FIELDS = [
    "age",
    "amount",
    "balance",
    "bonus",
    "cost",
    "credit",
    "depth",
    "height",
    "level",
    "limit",
    "load",
    "margin",
    "offset",
    "price",
    "rate",
    "score",
    "size",
    "span",
    "stock",
    "total",
    "usage",
    "volume",
    "weight",
    "width",
]
VARIANTS = ["Open", "Close", "Shift", "Scale", "Merge", "Split", "Hold", "Reset", "Raise", "Lower"]


@dataclass(frozen=True)
class Entry:
    """A unit's entry function. `depth` is the longest chain of entries that it calls."""

    module: str
    name: str
    depth: int


@dataclass
class Module:
    name: str
    dependencies: list[Module]
    entries: list[Entry] = field(default_factory=list)
    records: list[str] = field(default_factory=list)
    imports: set[str] = field(default_factory=set)
    items: list[Code] = field(default_factory=list)
    lines: int = 0

    def add(self, item: Code) -> None:
        self.items.append(item)
        self.lines += item.riddle.count("\n") + 2


class Writer:
    """Appends random units to one module.

    All arithmetic is on u64 and never overflows, so debug builds keep their overflow checks.
    Entries take and return about 32 bits, and an expression reads the accumulator `acc` only
    through a remainder or a mask, so values grow by addition and never by repeated doubling.
    """

    def __init__(self, rng: random.Random, module: Module) -> None:
        self.rng = rng
        self.module = module
        self.names: set[str] = set()

    # Names, expressions and statements.

    def fresh(self, first: Sequence[str], second: Sequence[str]) -> str:
        while True:
            name = f"{self.rng.choice(first)}_{self.rng.choice(second)}"
            if name not in self.names:
                self.names.add(name)
                return name

    def type_name(self) -> str:
        return camel(self.fresh(NOUNS, FIELDS))

    def function_name(self) -> Code:
        name = self.fresh(VERBS, NOUNS)
        return Code(name, name.split("_")[0] + camel(name.split("_")[1]))

    def operand(self, variables: Sequence[str]) -> str:
        name = self.rng.choice(variables)
        modulus = self.rng.randint(3, 997)
        forms = [
            f"({name} % {modulus})",
            f"({name} & {2 ** self.rng.randint(4, 16) - 1})",
            f"({name} % {modulus} * {self.rng.randint(3, 9999)})",
            f"({self.rng.randint(1000, 9999)} - {name} % {modulus})",
        ]
        if name != "acc":
            forms += [name, name, name, f"({name} >> {self.rng.randint(1, 20)})"]
        return self.rng.choice(forms)

    def expression(self, variables: Sequence[str], using: Sequence[str] = ()) -> str:
        """Text that means the same in every language, and mentions each of `using`."""
        terms = [self.operand([name]) for name in using]
        terms += [self.operand(variables) for _ in range(2 - len(terms))]
        if self.rng.random() < 0.4:
            terms.append(str(self.rng.randint(1, 9999)))
        text = f"{terms[0]} {self.rng.choice('++^')} {terms[1]}"
        for term in terms[2:]:
            text = f"({text}) {self.rng.choice('++^')} {term}"
        return text

    def condition(self, variables: Sequence[str]) -> str:
        name = self.rng.choice(variables)
        modulus = self.rng.randint(2, 9)
        return self.rng.choice(
            [
                f"{name} % {modulus} == {self.rng.randrange(modulus)}",
                f"{name} % {modulus} != 0",
                f"({name} & 255) > {self.rng.randint(20, 200)}",
                f"{name} % {modulus} > 0 && {self.rng.choice(variables)} % 5 < 3",
            ]
        )

    def statements(self, variables: Sequence[str], count: int, nesting: int = 2) -> Code:
        """Statements that update a variable `acc`, which the caller declares."""
        variables = list(variables)
        parts = []
        for _ in range(count):
            kind = self.rng.choice(["let", "let", "assign", "if", "for", "while"])
            if kind == "let":
                name = self.rng.choice([word for word in FIELDS if word not in variables])
                value = self.expression(variables, ["acc"])
                parts.append(code("let $v = $e;", "$v := $e", v=name, e=value))
                parts.append(self.update(variables, name))
                variables.append(name)
            elif kind == "if" and nesting > 0:
                parts.append(self.if_statement(variables, nesting - 1))
            elif kind == "for" and nesting > 0:
                parts.append(self.for_statement(variables, nesting - 1))
            elif kind == "while" and nesting > 0:
                parts.append(self.while_statement(variables))
            else:
                parts.append(self.update(variables, self.rng.choice(variables)))
        return join(parts)

    def update(self, variables: Sequence[str], using: str) -> Code:
        value = self.expression(variables, [using])
        if self.rng.random() < 0.3:
            return code("acc = util::mix(acc, $e);", "acc = util.Mix(acc, $e)", e=value)
        return code("acc $op= $e;", "acc $op= $e", op=self.rng.choice("++^"), e=value)

    def if_statement(self, variables: Sequence[str], nesting: int) -> Code:
        template = """
            if $test {
                $then
            } else {
                $otherwise
            }
            """
        return code(
            template,
            template,
            test=self.condition(variables),
            then=self.statements(variables, self.rng.randint(1, 2), nesting),
            otherwise=self.statements(variables, 1, 0),
        )

    def for_statement(self, variables: Sequence[str], nesting: int) -> Code:
        index = "ij"[nesting]
        return code(
            """
            for $i in 0..$v % $n + 1 {
                $first
                $rest
            }
            """,
            """
            for $i := range $v % $n + 1 {
                $first
                $rest
            }
            """,
            i=index,
            v=self.rng.choice(variables),
            n=self.rng.randint(2, 6),
            first=self.update(variables, index),
            rest=self.statements([*variables, index], 1, nesting),
        )

    def while_statement(self, variables: Sequence[str]) -> Code:
        return code(
            """
            while acc > $limit {
                acc = acc / $divisor + $v % 16;
            }
            """,
            """
            for acc > $limit {
                acc = acc / $divisor + $v % 16
            }
            """,
            limit=self.rng.randint(10**8, 2 * 10**9),
            divisor=self.rng.randint(3, 99),
            v=self.rng.choice(variables),
        )

    # Units. Each adds its items to the module, and returns the statements that use them
    # from the entry function, where `a`, `b` and `acc` are in scope.

    def arithmetic(self) -> Code:
        name = self.function_name()
        self.module.add(
            code(
                """
                fun $name(x: u64, y: u64, z: u64) -> u64 {
                    let mut acc = $start;
                    $body
                    acc
                }
                """,
                """
                func $name(x, y, z uint64) uint64 {
                    acc := $start
                    $body
                    return acc
                }
                """,
                name=name,
                start=self.expression([], "xyz"),
                body=self.statements("xyz", self.rng.randint(2, 6)),
            )
        )
        return code("acc += $f(a, b, acc);", "acc += $f(a, b, acc)", f=name)

    def record(self) -> Code:
        name = self.type_name()
        fields = self.rng.sample(FIELDS, self.rng.randint(3, 6))
        members = [f"self.{f}" for f in fields]
        self.module.records.append(name)
        self.module.add(
            code(
                """
                #[derive(Clone, PartialEq)]
                pub struct $name {
                    $fields
                }

                impl $name {
                    pub fun new(x: u64, y: u64) -> $name {
                        $name {
                            $values
                        }
                    }

                    pub fun absorb(&mut self, x: u64) {
                        let mut acc = x;
                        $body
                        self.$first += acc;
                        if $test {
                            self.$second = $update;
                        }
                    }

                    pub fun summary(&self) -> u64 {
                        $summary
                    }
                }
                """,
                """
                type $name struct {
                    $fields
                }

                func New$name(x, y uint64) $name {
                    return $name{
                        $values
                    }
                }

                func (self *$name) Absorb(x uint64) {
                    acc := x
                    $body
                    self.$first += acc
                    if $test {
                        self.$second = $update
                    }
                }

                func (self *$name) Summary() uint64 {
                    return $summary
                }
                """,
                name=name,
                fields=join(code("$f: u64,", "$f uint64", f=f) for f in fields),
                values="\n".join(f"{f}: {self.expression([], 'xy')}," for f in fields),
                body=self.statements(["x", *members], self.rng.randint(1, 3), 1),
                first=fields[0],
                second=fields[1],
                test=self.condition(members),
                update=self.expression(members, ["acc"]),
                summary=self.expression([], members),
            )
        )
        return code(
            """
            let mut item = $name::new(a, b);
            let before = item.clone();
            item.absorb(acc);
            if item != before {
                acc += item.summary() ^ before.summary();
            }
            """,
            """
            item := New$name(a, b)
            before := item
            item.Absorb(acc)
            if item != before {
                acc += item.Summary() ^ before.Summary()
            }
            """,
            name=name,
        )

    def variant(self, enum: str, name: str, selector: int | None) -> tuple[Code, Code, Code]:
        """A variant's declaration, its arm in the decoder, and its arm in the match."""
        fields = self.rng.sample(FIELDS, self.rng.randint(0, 2))
        values = [self.expression(["x"]) for _ in fields]
        types = ["u64" for _ in fields]

        def payload(items: Sequence[str]) -> str:
            if len(fields) == 2:
                pairs = (f if f == item else f"{f}: {item}" for f, item in zip(fields, items))
                return " { " + ", ".join(pairs) + " }"
            return f"({items[0]})" if fields else ""

        names = {"enum": enum, "name": name}
        declaration = code(
            "$name$types,",
            "type $enum$name struct{$types}\n\nfunc ($enum$name) is$enum() {}\n",
            types=Code(payload(types), f" {', '.join(fields)} uint64 " if fields else ""),
            **names,
        )
        decoder = code(
            "$case => $enum::$name$values,",
            "$case:\n    return $enum$name{$values}",
            case=Code("_", "default") if selector is None else code("$n", "case $n", n=selector),
            values=Code(payload(values), ", ".join(values)),
            **names,
        )
        result = self.expression(["x"], ["x", *(f"@{f}" for f in fields)])
        arm = code(
            "$enum::$name$pattern => $result,",
            "case $enum$name:\n    return $result",
            pattern=payload(fields),
            result=Code(result.replace("@", "*"), result.replace("@", "action.")),
            **names,
        )
        return declaration, decoder, arm

    def enumeration(self) -> Code:
        enum, decode, apply = self.type_name(), self.function_name(), self.function_name()
        names = self.rng.sample(VARIANTS, self.rng.randint(3, 7))
        declarations, decoders, arms = zip(
            *(self.variant(enum, n, i if n != names[-1] else None) for i, n in enumerate(names))
        )
        self.module.add(
            code(
                """
                enum $enum {
                    $declarations
                }

                fun $decode(x: u64) -> $enum {
                    match x % $count {
                        $decoders
                    }
                }

                fun $apply(action: &$enum, x: u64) -> u64 {
                    match action {
                        $arms
                    }
                }
                """,
                """
                type $enum interface{ is$enum() }

                $declarations
                func $decode(x uint64) $enum {
                    switch x % $count {
                    $decoders
                    }
                }

                func $apply(action $enum, x uint64) uint64 {
                    switch action := action.(type) {
                    $arms
                    default:
                        panic(action)
                    }
                }
                """,
                enum=enum,
                decode=decode,
                apply=apply,
                count=len(names),
                declarations=join(declarations),
                decoders=join(decoders),
                arms=join(arms),
            )
        )
        return code(
            """
            for step in 0u64..$count {
                let action = $decode(b + step);
                acc = util::mix(acc, $apply(&action, a));
            }
            """,
            """
            for step := range uint64($count) {
                action := $decode(b + step)
                acc = util.Mix(acc, $apply(action, a))
            }
            """,
            count=len(names),
            decode=decode,
            apply=apply,
        )

    def implementation(self, name: str) -> Code:
        first, second = self.rng.sample(FIELDS, 2)
        members = [f"self.{first}", f"self.{second}"]
        return code(
            """
            struct $name {
                $first: u64,
                $second: u64,
            }

            impl util::Rule for $name {
                fun accepts(&self, x: u64) -> bool {
                    $test
                }

                fun apply(&self, x: u64) -> u64 {
                    let mut acc = $start;
                    $body
                    acc
                }
            }

            impl $name {
                fun new(x: u64) -> $name {
                    $name { $first: x, $second: $value }
                }
            }
            """,
            """
            type $name struct {
                $first uint64
                $second uint64
            }

            func (self *$name) Accepts(x uint64) bool {
                return $test
            }

            func (self *$name) Apply(x uint64) uint64 {
                acc := $start
                $body
                return acc
            }

            func new$name(x uint64) $name {
                return $name{$first: x, $second: $value}
            }
            """,
            name=name,
            first=first,
            second=second,
            test=self.condition([f"(x ^ self.{first})"]),
            start=self.expression([], ["x", *members]),
            body=self.statements(["x", *members], self.rng.randint(1, 2), 1),
            value=self.expression(["x"]),
        )

    def rules(self) -> Code:
        """Two implementations of a trait, used through a generic function and through dyn."""
        first, second = self.type_name(), self.type_name()
        self.module.add(self.implementation(first))
        self.module.add(self.implementation(second))
        return code(
            """
            let primary = $first::new(a);
            let backup = $second::new(b);
            acc += util::repeat(&primary, acc, $times);
            acc ^= util::either(&primary, &backup, acc);
            """,
            """
            primary := new$first(a)
            backup := new$second(b)
            acc += util.Repeat(&primary, acc, $times)
            acc ^= util.Either(&primary, &backup, acc)
            """,
            first=first,
            second=second,
            times=self.rng.randint(2, 5),
        )

    def pipeline(self) -> Code:
        name = self.function_name()
        self.module.add(
            code(
                """
                fun $name(values: &[u64], x: u64) -> u64 {
                    let keep = [v: u64 -> $test];
                    let mut kept: Vector<u64> = values
                        .iter()
                        .map([v -> $mapped])
                        .filter([v -> keep(*v)])
                        .collect();
                    kept.push(x);
                    util::reduce(kept.as_slice(), x, [acc, v -> $folded])
                }
                """,
                """
                func $name(values []uint64, x uint64) uint64 {
                    keep := func(v uint64) bool { return $test }
                    var kept []uint64
                    for _, v := range values {
                        if mapped := $mapped; keep(mapped) {
                            kept = append(kept, mapped)
                        }
                    }
                    kept = append(kept, x)
                    return util.Reduce(kept, x, func(acc, v uint64) uint64 { return $folded })
                }
                """,
                name=name,
                test=self.condition(["(v ^ x)"]),
                mapped=self.through_reference(self.expression(["x"], ["@v"])),
                folded=self.through_reference(self.expression([], ["acc", "@v"])),
            )
        )
        return self.call_with_values(name)

    @staticmethod
    def through_reference(text: str) -> Code:
        """A variable marked with @ is a reference in Riddle and Rust, and a value in Go."""
        return Code(text.replace("@", "*"), text.replace("@", ""))

    def call_with_values(self, function: Code) -> Code:
        return code(
            """
            let values = util::series(a, $count);
            acc += $function(values.as_slice(), b);
            """,
            """
            values := util.Series(a, $count)
            acc += $function(values, b)
            """,
            function=function,
            count=self.rng.randint(4, 16),
        )

    def cursor(self) -> Code:
        """A struct that borrows a slice, with a method that returns an option."""
        name, function = self.type_name(), self.function_name()
        self.module.add(
            code(
                """
                struct $name<'a> {
                    values: &'a [u64],
                    position: usize,
                }

                impl<'a> $name<'a> {
                    fun advance(&mut self) -> Option<&'a u64> {
                        if self.position >= self.values.len() {
                            return None;
                        }
                        let found = &self.values[self.position];
                        self.position += $stride;
                        Some(found)
                    }
                }

                fun $function(values: &[u64], x: u64) -> u64 {
                    let mut cursor = $name { values, position: 0 };
                    let mut acc = x;
                    while let Some(found) = cursor.advance() {
                        let y = *found;
                        $first
                        $rest
                    }
                    acc
                }
                """,
                """
                type $name struct {
                    values []uint64
                    position int
                }

                func (self *$name) advance() *uint64 {
                    if self.position >= len(self.values) {
                        return nil
                    }
                    found := &self.values[self.position]
                    self.position += $stride
                    return found
                }

                func $function(values []uint64, x uint64) uint64 {
                    cursor := $name{values: values, position: 0}
                    acc := x
                    for found := cursor.advance(); found != nil; found = cursor.advance() {
                        y := *found
                        $first
                        $rest
                    }
                    return acc
                }
                """,
                name=name,
                function=function,
                stride=self.rng.randint(1, 3),
                first=self.update("xy", "y"),
                rest=self.statements("xy", self.rng.randint(1, 3), 1),
            )
        )
        return self.call_with_values(function)

    def table(self) -> Code:
        """A vector of structs, changed in place and searched by a generic function."""
        name, function = self.type_name(), self.function_name()
        first, second = self.rng.sample(FIELDS, 2)
        members = [f"row.{first}", f"row.{second}"]
        self.module.add(
            code(
                """
                struct $name {
                    $first: u64,
                    $second: u64,
                }

                fun $function(values: &[u64], x: u64) -> u64 {
                    let mut rows: Vector<$name> = Vector::new();
                    for v in values.iter() {
                        rows.push($name { $first: *v, $second: $value });
                    }
                    for row in rows.iter_mut() {
                        if $test {
                            row.$second = $update;
                        }
                    }
                    match util::best(rows.as_slice(), [row -> $key]) {
                        Some(row) => $result,
                        None => x,
                    }
                }
                """,
                """
                type $name struct {
                    $first uint64
                    $second uint64
                }

                func $function(values []uint64, x uint64) uint64 {
                    var rows []$name
                    for _, v := range values {
                        rows = append(rows, $name{$first: v, $second: $value})
                    }
                    for i := range rows {
                        if row := &rows[i]; $test {
                            row.$second = $update
                        }
                    }
                    if row := util.Best(rows, func(row *$name) uint64 { return $key }); row != nil {
                        return $result
                    }
                    return x
                }
                """,
                name=name,
                function=function,
                first=first,
                second=second,
                value=self.through_reference(self.expression(["x"], ["@v"])),
                test=self.condition(members),
                update=self.expression(members, ["x"]),
                key=self.expression([], members),
                result=self.expression([], members),
            )
        )
        return self.call_with_values(function)

    def text(self) -> Code:
        name = self.function_name()
        self.module.add(
            code(
                """
                fun $name(prefix: &str, x: u64) -> String {
                    let mut text = String::from_str(prefix);
                    if $test {
                        text.push_str(" $verb");
                    } else {
                        text.push_char('$mark');
                    }
                    let detail = format!(" $first={} $second={}", $one, $other);
                    text.push_str(detail.as_str());
                    text
                }
                """,
                """
                func $name(prefix string, x uint64) string {
                    text := prefix
                    if $test {
                        text += " $verb"
                    } else {
                        text += "$mark"
                    }
                    detail := fmt.Sprintf(" $first=%d $second=%d", $one, $other)
                    text += detail
                    return text
                }
                """,
                name=name,
                test=self.condition("x"),
                verb=self.rng.choice(VERBS),
                mark=self.rng.choice("!?:#"),
                first=self.rng.choice(FIELDS),
                second=self.rng.choice(FIELDS),
                one=self.expression("x"),
                other=self.expression("x"),
            )
        )
        return code(
            """
            let label = $name("$noun", b);
            acc += util::hash_text(label.as_str()) + label.len() as u64;
            """,
            """
            label := $name("$noun", b)
            acc += util.HashText(label) + uint64(len(label))
            """,
            name=name,
            noun=self.rng.choice(NOUNS),
        )

    def fallible(self) -> Code:
        inner, outer = self.function_name(), self.function_name()
        self.module.add(
            code(
                """
                fun $inner(x: u64) -> Result<u64, util::Fault> {
                    if x % $modulus == 0 {
                        return Err(util::Fault { code: $fault });
                    }
                    Ok($value)
                }

                fun $outer(x: u64, y: u64) -> Result<u64, util::Fault> {
                    let mut acc = $inner(x)?;
                    $body
                    let z = $inner(acc ^ y)?;
                    Ok($result)
                }
                """,
                """
                func $inner(x uint64) (uint64, *util.Fault) {
                    if x % $modulus == 0 {
                        return 0, &util.Fault{Code: $fault}
                    }
                    return $value, nil
                }

                func $outer(x, y uint64) (uint64, *util.Fault) {
                    acc, fault := $inner(x)
                    if fault != nil {
                        return 0, fault
                    }
                    $body
                    z, fault := $inner(acc ^ y)
                    if fault != nil {
                        return 0, fault
                    }
                    return $result, nil
                }
                """,
                inner=inner,
                outer=outer,
                modulus=self.rng.randint(4, 12),
                fault=self.rng.randint(100, 599),
                value=self.expression("x"),
                body=self.statements("xy", self.rng.randint(1, 3), 1),
                result=self.expression([], ["acc", "z"]),
            )
        )
        return code(
            """
            match $outer(a, b) {
                Ok(value) => acc += value,
                Err(fault) => acc ^= fault.code,
            }
            """,
            """
            if value, fault := $outer(a, b); fault == nil {
                acc += value
            } else {
                acc ^= fault.Code
            }
            """,
            outer=outer,
        )

    def client(self) -> Code:
        """Uses a struct of another module, through a mutable reference."""
        owners = [module for module in self.module.dependencies if module.records]
        if not owners:
            return self.record()
        owner = self.rng.choice(owners)
        self.module.imports.add(owner.name)
        names = {
            "owner": owner.name,
            "record": self.rng.choice(owner.records),
            "function": self.function_name(),
        }
        self.module.add(
            code(
                """
                fun $function(target: &mut $owner::$record, x: u64) {
                    let mut acc = target.summary();
                    $body
                    target.absorb(acc ^ x);
                }
                """,
                """
                func $function(target *$owner.$record, x uint64) {
                    acc := target.Summary()
                    $body
                    target.Absorb(acc ^ x)
                }
                """,
                body=self.statements("x", self.rng.randint(1, 4)),
                **names,
            )
        )
        return code(
            """
            let mut target = $owner::$record::new(b, a);
            $function(&mut target, acc);
            acc += target.summary();
            """,
            """
            target := $owner.New$record(b, a)
            $function(&target, acc)
            acc += target.Summary()
            """,
            **names,
        )

    # Entry functions.

    def call_earlier_entry(self) -> tuple[Code, int]:
        """A statement that calls one earlier entry, and the call depth that results."""
        owner = self.rng.choice([self.module, *self.module.dependencies])
        entries = [entry for entry in owner.entries if entry.depth < MAX_CALL_DEPTH]
        if not entries or self.rng.random() < 0.3:
            return self.update("ab", "b"), 0
        entry = self.rng.choice(entries)
        path = Code(entry.name, camel(entry.name))
        if owner is not self.module:
            self.module.imports.add(owner.name)
            path = code("$m::$f", "$m.$f", m=owner.name, f=path)
        call = code("acc ^= $f(acc % 1000003, a);", "acc ^= $f(acc % 1000003, a)", f=path)
        return call, entry.depth + 1

    def add_unit(self, edit: int) -> None:
        """`edit` is added to one constant in the body of the unit's entry function."""
        styles: list[Callable[[], Code]] = [
            self.arithmetic,
            self.arithmetic,
            self.record,
            self.enumeration,
            self.rules,
            self.pipeline,
            self.cursor,
            self.table,
            self.text,
            self.fallible,
            self.client,
        ]
        body = self.rng.choice(styles)()
        call, depth = self.call_earlier_entry()
        name = self.fresh(VERBS, NOUNS)
        self.module.add(
            code(
                """
                pub fun $name(a: u64, b: u64) -> u64 {
                    let mut acc = $start;
                    $body
                    $call
                    util::mix(acc, $salt)
                }
                """,
                """
                func $name(a, b uint64) uint64 {
                    acc := $start
                    $body
                    $call
                    return util.Mix(acc, $salt)
                }
                """,
                name=Code(name, camel(name)),
                start=self.expression([], "ab"),
                body=body,
                call=call,
                salt=self.rng.randint(1, 99999) + edit,
            )
        )
        self.module.entries.append(Entry(self.module.name, name, depth))
