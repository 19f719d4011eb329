//! Picks the packages and the targets that a command line asks for.

use riddle_package::{NodeId, Plan, Result, Target, TargetKind, Workspace, failure, suggest};

use crate::cli::{Members, Targets};

impl Members {
    pub fn select(&self, workspace: &Workspace) -> Result<Vec<NodeId>> {
        let mut selected = match workspace.current {
            _ if !self.workspace && !self.packages.is_empty() => {
                self.packages.iter().map(|name| member(workspace, name)).collect::<Result<_>>()?
            }
            Some(current) if !self.workspace => vec![current],
            _ => Vec::from_iter(0..workspace.members.len()),
        };
        selected.sort_unstable();
        selected.dedup();
        for name in &self.exclude {
            let excluded = member(workspace, name)?;
            selected.retain(|&other| other != excluded);
        }
        if workspace.members.is_empty() {
            return Err(failure("this workspace has no packages")
                .help("`clue new NAME` adds one")
                .into());
        }
        Ok(selected)
    }
}

pub fn member(workspace: &Workspace, name: &str) -> Result<NodeId> {
    let names = || workspace.members.iter().map(|member| member.name.as_str());
    let unknown = || {
        suggest(failure(format!("this workspace has no package `{name}`")), name, names()).into()
    };
    names().position(|known| known == name).ok_or_else(unknown)
}

/// What a command does with targets, which decides those that it takes by default.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Build,
    Run,
    Install,
    Test,
    /// Libraries, for the examples in their doc comments.
    Examples,
}

impl Purpose {
    fn needs_program(self) -> bool {
        matches!(self, Purpose::Run | Purpose::Install)
    }
}

/// A target, and whether it is compiled for its tests.
pub type Choice<'a> = (NodeId, &'a Target, bool);

impl Targets {
    pub fn need_dev_dependencies(&self, purpose: Purpose) -> bool {
        let named = !self.example.is_empty() || !self.test.is_empty();
        matches!(purpose, Purpose::Test | Purpose::Examples)
            || named
            || self.examples
            || self.tests
            || self.all_targets
    }

    fn names(&self, kind: TargetKind) -> &[String] {
        match kind {
            TargetKind::Library => &[],
            TargetKind::Binary => &self.bin,
            TargetKind::Test => &self.test,
            TargetKind::Example => &self.example,
        }
    }

    /// Whether the flags, or their absence, ask for every target of this kind.
    fn wants_all(&self, kind: TargetKind, purpose: Purpose) -> bool {
        let has_names = !(self.bin.is_empty() && self.test.is_empty() && self.example.is_empty());
        let by_default = !(has_names || self.lib || self.bins || self.tests || self.examples);
        self.all_targets
            || match kind {
                TargetKind::Library => self.lib || by_default && !purpose.needs_program(),
                TargetKind::Binary => self.bins || by_default,
                TargetKind::Test => self.tests || by_default && purpose == Purpose::Test,
                TargetKind::Example => self.examples,
            }
    }

    pub fn select<'a>(
        &self,
        plan: &Plan<'a>,
        members: &[NodeId],
        purpose: Purpose,
    ) -> Result<Vec<Choice<'a>>> {
        let of_member = |&node: &NodeId| {
            plan.graph.nodes[node].package.targets.iter().map(move |target| (node, target))
        };
        let targets: Vec<_> = members.iter().flat_map(of_member).collect();
        self.verify_names(&targets)?;
        let (mut chosen, mut held_back) = (Vec::new(), None);
        for (node, target) in targets {
            let is_named = self.names(target.kind).contains(&target.name);
            let default = plan.graph.nodes[node].package.default_run.as_ref();
            let is_passed_over = purpose == Purpose::Run
                && target.kind == TargetKind::Binary
                && default.is_some_and(|default| *default != target.name);
            let is_wanted = is_named || self.wants_all(target.kind, purpose) && !is_passed_over;
            let for_tests = (self.tests || self.all_targets) && target.kind != TargetKind::Example;
            let missing = plan.missing_features(node, target).join(",");
            if !missing.is_empty() {
                let error = failure(format!("`{}` needs features that are off", target.name));
                let error = error.help(format!("pass `--features {missing}`"));
                if is_named {
                    return Err(error.into());
                }
                held_back = held_back.or(is_wanted.then_some(error));
                continue;
            }
            let only_for_tests = purpose == Purpose::Test || target.kind == TargetKind::Test;
            chosen.extend((is_wanted && !only_for_tests).then_some((node, target, false)));
            chosen
                .extend((is_wanted && only_for_tests || for_tests).then_some((node, target, true)));
        }
        if chosen.is_empty() {
            let message = if purpose.needs_program() {
                "the package has no program"
            } else {
                "no target is selected"
            };
            return Err(held_back.unwrap_or_else(|| failure(message)).into());
        }
        Ok(chosen)
    }

    fn verify_names(&self, targets: &[(NodeId, &Target)]) -> Result {
        for kind in [TargetKind::Binary, TargetKind::Test, TargetKind::Example] {
            let known = || {
                targets
                    .iter()
                    .filter(|(_, target)| target.kind == kind)
                    .map(|(_, target)| target.name.as_str())
            };
            if let Some(name) =
                self.names(kind).iter().find(|name| known().all(|known| known != *name))
            {
                let error =
                    failure(format!("there is no `{}` target named `{name}`", kind.as_str()));
                return Err(suggest(error, name, known()).into());
            }
        }
        Ok(())
    }
}
