//! Finds files by name.

use globset::GlobSet;

use super::{
    found::Found,
    near_miss::other_exists,
    search::{Scope, any_of, within},
};
use crate::{
    Error, Result, View,
    disk::{Kind, names},
    workspace::Target,
};

const MAX_PATHS: usize = 500;

impl View {
    /// Files whose path from the folder `path` matches a glob. A pattern without `/` matches names at any depth.
    pub fn glob(&self, pattern: &str, path: Option<&str>) -> Result<String> {
        self.list_matching(pattern, path, false)
    }

    /// Like [`Self::glob`], whatever ignore files say.
    pub fn glob_with_ignored(&self, pattern: &str, path: Option<&str>) -> Result<String> {
        self.list_matching(pattern, path, true)
    }

    fn list_matching(
        &self,
        pattern: &str,
        path: Option<&str>,
        includes_ignored: bool,
    ) -> Result<String> {
        // The names before the first wildcard are a path like any other: absolute, through symlinks, or ignored.
        let wildcard = pattern
            .find(['*', '?', '[', '{', '\\'])
            .unwrap_or(pattern.len());
        let (folder, rest) = match pattern[..wildcard].rfind('/') {
            Some(slash) if slash + 1 == pattern.len() => (pattern, "**".to_owned()),
            Some(slash) => (&pattern[..=slash], pattern[slash + 1..].to_owned()),
            None if pattern.contains('/') => ("", pattern.to_owned()),
            None => ("", format!("**/{pattern}")),
        };
        let exact = any_of([rest.clone()], false)?;

        let base = self.resolve_existing(path.unwrap_or(""))?;
        let start = match base.target {
            Target::Folder(_) if folder.starts_with('/') => self.resolve(folder)?,
            Target::Folder(_) => self.resolve(&names::join(&base.path, folder))?,
            _ => {
                return Err(Error::Invalid(
                    format!("{} is not a folder; give one, or no path.", base.path).into(),
                ));
            }
        };
        if let Target::Missing = start.target
            && let Some(real) = self.look_alike(&start.path)
        {
            return Err(other_exists(&start.path, &real));
        }
        let start = &start.path;
        let depth = |path: &str| path.matches('/').count();
        let misses = |path: &str, kind| match kind {
            Kind::Folder => rest.contains("**") || depth(within(start, path)) < depth(&rest),
            _ => exact.is_match(within(start, path)),
        };
        let scope = Scope {
            start,
            includes_ignored,
            misses: &misses,
        };
        let mut found = Found::new(MAX_PATHS);
        let ignored = self.search(&scope, &mut |_, path, _| {
            if exact.is_match(within(start, path)) {
                found.push(path);
            }
            Ok(found.flow())
        })?;
        if found.is_empty() {
            let near = self.nearly_matching(&scope, &any_of([rest.clone()], true)?)?;
            if !near.is_empty() {
                let near = near.finish("paths", ignored);
                return Ok(format!(
                    "No files. These are folders, or in another letter case:\n{near}"
                ));
            }
        }
        Ok(found.finish("files", ignored))
    }

    /// The files that match, and the folders that do and hold a file.
    fn nearly_matching(&self, scope: &Scope, glob: &GlobSet) -> Result<Found> {
        let mut found = Found::new(MAX_PATHS);
        let mut previous = String::new();
        self.search(scope, &mut |_, path, _| {
            let is_new = |folder: &&str| {
                folder.len() > scope.start.len() && !names::within(&previous, folder)
            };
            for folder in names::ancestors(path).filter(is_new) {
                if glob.is_match(within(scope.start, folder)) {
                    found.push(&format!("{folder}/"));
                }
            }
            if glob.is_match(within(scope.start, path)) {
                found.push(path);
            }
            path.clone_into(&mut previous);
            Ok(found.flow())
        })?;
        Ok(found)
    }
}
