//! Punycode (RFC 3492), with the `_` delimiter that v0 symbols use.

const BASE: u64 = 36;
const T_MIN: u64 = 1;
const T_MAX: u64 = 26;

/// The ASCII characters of `name`, then instructions for inserting the others.
pub(crate) fn encode(name: &str) -> String {
    let mut out: String = name.chars().filter(char::is_ascii).collect();
    let basic = out.len() as u64;
    if basic > 0 {
        out.push('_');
    }
    let mut wanted: Vec<char> = name.chars().filter(|c| !c.is_ascii()).collect();
    wanted.sort_unstable();
    wanted.dedup();

    let (mut written, mut code, mut delta, mut bias) = (basic, 128, 0, 72);
    for next in wanted {
        delta += (u64::from(next) - code) * (written + 1);
        for c in name.chars().filter(|&c| c <= next) {
            if c < next {
                delta += 1;
                continue;
            }
            push_number(&mut out, delta, bias);
            bias = adapt(delta, written + 1, written == basic);
            (delta, written) = (0, written + 1);
        }
        (delta, code) = (delta + 1, u64::from(next) + 1);
    }
    out
}

fn push_number(out: &mut String, mut value: u64, bias: u64) {
    let digit = |value: u64| char::from(b"abcdefghijklmnopqrstuvwxyz0123456789"[value as usize]);
    for place in 1.. {
        let threshold = (place * BASE).saturating_sub(bias).clamp(T_MIN, T_MAX);
        if value < threshold {
            break;
        }
        out.push(digit(threshold + (value - threshold) % (BASE - threshold)));
        value = (value - threshold) / (BASE - threshold);
    }
    out.push(digit(value));
}

fn adapt(delta: u64, count: u64, is_first: bool) -> u64 {
    let mut delta = delta / if is_first { 700 } else { 2 };
    delta += delta / count;
    let mut bias = 0;
    while delta > (BASE - T_MIN) * T_MAX / 2 {
        (delta, bias) = (delta / (BASE - T_MIN), bias + BASE);
    }
    bias + (BASE - T_MIN + 1) * delta / (delta + 38)
}
