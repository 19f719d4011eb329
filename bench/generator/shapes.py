"""Programs that lean on one feature, in the notation that yields both Riddle and Rust."""

from .notation import fill

PIPELINES = """
    fun pipelines$n(values: &[u64]) -> u64 {
        let kept: Vector<u64> = values
            .iter()
            .copied()
            .filter([x -> x % $m != 0])
            .map([x -> x * $n + 1])
            .collect();
        let paired: u64 = kept
            .iter()
            .zip(values.iter().rev())
            .enumerate()
            .map([pair -> pair.0 as u64 + (pair.1.0 ^ pair.1.1)])
            .sum();
        let longest = kept
            .chunks($m)
            .flat_map([chunk -> chunk.iter().take(2)])
            .skip_while([x -> **x < $n])
            .max_by_key([x -> **x % 17]);
        (0..$m).chain(longest.copied()).fold(paired, [sum, x -> sum ^ x])
    }
"""

RECORDS = """
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    enum Kind$n {
        #[default]
        Plain,
        Sized(u32),
        Ranged { low: u16, high: u16 },
    }

    #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    struct Record$n {
        id: u64,
        name: String,
        kind: Kind$n,
        parent: Option<u32>,
    }

    fun records$n(values: &[u64]) -> u64 {
        let kind = Kind$n::Ranged { low: 1, high: $m };
        let first = Record$n { id: values.len() as u64, kind, ..Default::default() };
        let second = Record$n { kind: Kind$n::Sized($n), ..first.clone() };
        format!("{first:?}").len() as u64 + (first < second) as u64 + (first == second) as u64
    }
"""

MAIN = """
    fun main() {
        let values: Vector<u64> = (0..40).collect();
        let mut total = 0;
        $calls
        println!("{total}");
    }
"""


def program(template: str, name: str, count: int) -> str:
    units = [fill(template, n=n, m=n % 7 + 2) for n in range(count)]
    calls = "\n".join(f"total += {name}{n}(&values);" for n in range(count))
    return "\n\n".join([*units, fill(MAIN, calls=calls)]) + "\n"


def iterators(count: int) -> str:
    return program(PIPELINES, "pipelines", count)


def derives(count: int) -> str:
    return program(RECORDS, "records", count)
