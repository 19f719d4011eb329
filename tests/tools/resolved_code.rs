//! `--emit hir`, which shows what names resolve to and what sugar turns into.

use crate::sandbox::Sandbox;

const SOURCE: &str = "use std::fmt::Debug as Show;
enum Turn { Left = 1, Right }
trait Step { type By: Show; }
fun walk(steps: &[u8], _: impl Step<By = [u8; 1 + 1]>) -> Option<u8> {
    let (mut a, mut b) = (0, 1);
    for &a in steps { while a > b { steps.first()?; } }
    (a, b) = (b, a);
    Some([n -> n + a](2))
}
";

#[test]
fn names_are_resolved_and_sugar_is_removed() {
    Sandbox::new(&[("a.rid", SOURCE)])
        .ok("riddlec a.rid --emit hir")
        .shows("enum a::Turn {\n    Left = 1,\n    Right,\n}")
        .shows("::Debug;\n}")
        .shows(": a::Step<By = [u8; { (1 + 1) }]>")
        .shows("std::option::Option::Some(&a#4) => {")
        .shows("loop if (a#4 > b#2) {")
        .shows("$failure#6 => return {propagate}($failure#6),")
        .shows("let ($part#7, $part#8) = (b#2, a#1);")
        .shows("[n#9 -> (n#9 + a#1)](2)");
}
