//! The walk behind `grep` and `glob`, and what it tells of the files that it leaves out.

use globset::{GlobBuilder, GlobSet};

use crate::{
    Error, Result, View,
    disk::{Kind, names},
    error::Doing,
    workspace::ignores::{self, Ignores},
};

const NAMED_IGNORED: usize = 6;

/// Where a search goes.
pub(super) struct Scope<'a> {
    /// A folder's path from the root.
    pub start: &'a str,
    pub includes_ignored: bool,
    /// Whether an ignored entry could have added to the result.
    pub misses: &'a dyn Fn(&str, Kind) -> bool,
}

impl View {
    /// Walks a folder. If it is itself ignored, the agent asked for it by name, so the outer rules do not apply.
    /// Gives a note on what was left out for being ignored, if anything was.
    pub(super) fn search(
        &self,
        scope: &Scope,
        visit: &mut ignores::Visitor,
    ) -> Result<Option<String>> {
        let start = scope.start;
        let mut left_out = Vec::new();
        let mut note = |path: &str, kind| {
            if names::split(path).1 != "__pycache__" && (scope.misses)(path, kind) {
                left_out.push(format!(
                    "{path}{}",
                    if kind == Kind::Folder { "/" } else { "" }
                ));
            }
        };
        let mut walk = || {
            let mut path = String::new();
            let mut tree = self.tree()?;
            let mut rules = match scope.includes_ignored {
                true => Ignores::none(&self.workspace, &[]),
                false => Ignores::outer(&self.workspace, ignores::FOR_SEARCH),
            };
            for name in names::components(start) {
                rules = rules.inside(&path, &tree);
                path = names::join(&path, name);
                if rules.ignores(&tree, &path, true) {
                    rules = Ignores::none(&self.workspace, ignores::FOR_SEARCH);
                }
                tree = tree.enter(name)?;
            }
            ignores::walk_noting_ignored(&self.workspace, (start, &tree), &rules, visit, &mut note)
                .map(drop)
        };
        walk().doing("search", self.workspace.root().join(start))?;
        Ok(describe(left_out))
    }
}

fn describe(mut ignored: Vec<String>) -> Option<String> {
    if ignored.is_empty() {
        return None;
    }
    ignored.sort_by_key(|path| path.trim_end_matches('/').matches('/').count());
    let more = match ignored.len().saturating_sub(NAMED_IGNORED) {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    ignored.truncate(NAMED_IGNORED);
    Some(format!(
        "[Left out as ignored: {}{more}. Give one as path, or set include_ignored.]",
        ignored.join(", ")
    ))
}

/// `path` from the folder `start`, which holds it.
pub(super) fn within<'a>(start: &str, path: &'a str) -> &'a str {
    path[start.len()..].trim_start_matches('/')
}

/// Matches a path that any of these `globs` does.
pub(super) fn any_of(
    globs: impl IntoIterator<Item = String>,
    ignore_case: bool,
) -> Result<GlobSet> {
    let build = |glob: String| {
        GlobBuilder::new(&glob)
            .literal_separator(true)
            .case_insensitive(ignore_case)
            .build()
    };
    let globs: Result<Vec<_>, _> = globs.into_iter().map(build).collect();
    globs.and_then(GlobSet::new).map_err(|error| {
        let glob = error.glob().unwrap_or_default().trim_start_matches("**/");
        Error::Invalid(format!("{glob} is not a glob: {}.", error.kind()).into())
    })
}
