//! After any sequence of edits, a build that uses the cache equals one that does not, and so
//! does the check of a process that has stayed up.

use riddle_driver::{CheckOptions, Effort, Rechecker};

use crate::programs::{BODIES, ITEMS};
use crate::project::{Project, describe, packages};

const STEPS: usize = 24;

/// The text between the choices of one file, and the choices.
struct Template(Vec<Vec<&'static str>>);

impl Template {
    fn new(text: &'static str) -> Self {
        Self(text.split(['«', '»']).map(|part| part.split('¦').collect()).collect())
    }

    fn fill(&self, chosen: &[usize]) -> String {
        self.0
            .iter()
            .zip(chosen)
            .map(|(options, &index)| options[index].trim_start_matches('!'))
            .collect()
    }
}

fn run_sequence(files: &[(&str, &'static str)], seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let templates: Vec<_> = files.iter().map(|(_, text)| Template::new(text)).collect();
    let mut any_sound = |options: &Vec<&str>| {
        Some(random.usize(..options.len())).filter(|&at| !options[at].starts_with('!')).unwrap_or(0)
    };
    let mut chosen: Vec<Vec<usize>> =
        templates.iter().map(|template| template.0.iter().map(&mut any_sound).collect()).collect();
    let (incremental, mut clean) = (Project::new(files), Project::new(files));
    let ((mut editor, package), rechecker) = (incremental.open(None), Rechecker::default());
    let (mut patches, mut programs) = (0, 0);
    for step in 0..STEPS {
        for (((path, _), template), chosen) in files.iter().zip(&templates).zip(&chosen) {
            [&incremental, &clean]
                .iter()
                .for_each(|project| project.write(path, &template.fill(chosen)));
        }
        clean.features = vec![step.to_string()];
        let ((effort, actual), (_, expected)) = (incremental.build(), clean.build());
        assert_eq!(actual, expected, "seed {seed}, step {step}, {effort:?}, choices {chosen:?}");
        editor.files().into_iter().for_each(|file| _ = editor.reload(file));
        let shown = rechecker.check(&editor, &packages(&editor, package), &CheckOptions::default());
        let shown: Vec<_> = shown.iter().map(|found| describe(&editor, found)).collect();
        assert_eq!(shown, expected.diagnostics, "seed {seed}, step {step}, in one process");
        patches += usize::from(effort == Effort::Patch);
        programs += usize::from(actual.output.is_some());

        for (template, chosen) in templates.iter().zip(&mut chosen) {
            let errors = chosen
                .iter_mut()
                .zip(&template.0)
                .filter(|(index, options)| options[**index].starts_with('!'));
            errors.for_each(|(index, _)| *index = 0);
        }
        for _ in 0..random.usize(1..=2) {
            let file = random.usize(..files.len());
            let choice = 2 * random.usize(..templates[file].0.len() / 2) + 1;
            let count = templates[file].0[choice].len();
            chosen[file][choice] = (chosen[file][choice] + random.usize(1..count)) % count;
        }
    }
    assert!(
        patches >= STEPS / 3 && programs >= STEPS / 2,
        "{patches} patches and {programs} programs"
    );
}

/// `RIDDLE_SEEDS=N` tries more sequences.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("RIDDLE_SEEDS").map_or(1, |count| count.parse().unwrap())
}

#[test]
fn edits_to_bodies_give_what_a_clean_build_does() {
    seeds().for_each(|seed| run_sequence(BODIES, seed));
}

#[test]
fn edits_to_items_give_what_a_clean_build_does() {
    seeds().for_each(|seed| run_sequence(ITEMS, seed));
}
