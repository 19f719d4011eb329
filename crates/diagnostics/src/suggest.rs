//! Finds the name that the user probably meant.

/// The candidate nearest to `typed`, if one is near enough for the difference to be a slip: another
/// case, or one edit in three characters. Ties go to the first in alphabetical order.
pub fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let length = typed.chars().count();
    let distance = |candidate: &str| {
        if candidate.eq_ignore_ascii_case(typed) {
            return Some(0);
        }
        let limit = (length + 1) / 3;
        let plausible = candidate.chars().count().abs_diff(length) <= limit && length <= 100;
        plausible.then(|| strsim::osa_distance(typed, candidate)).filter(|&edits| edits <= limit)
    };
    let others = candidates.into_iter().filter(|&candidate| candidate != typed);
    others.filter_map(|name| Some((distance(name)?, name))).min().map(|(_, name)| name)
}
