//! A file or folder that configures agents, and how far its links may lead.

use std::{
    collections::{BTreeSet, VecDeque},
    fs::{self, File},
    path::{Path, PathBuf},
};

use depute_text::{Text, text};
use depute_workspace::Workspace;

use super::problem::FileProblem;
use crate::support::files;

/// The most folders that one search enters, and the most files that it gives.
const MAX_FOLDERS: usize = 2_000;
const MAX_FOUND: usize = 1_000;
const MAX_DEPTH: usize = 6;

#[derive(Clone, Debug)]
pub struct Location {
    pub path: PathBuf,
    /// What people and models call it.
    pub label: String,
    /// The project that no link may lead out of, or a cloned repository could have any file sent to a model. The user's
    /// own files have none.
    pub bounds: Option<Workspace>,
}

impl Location {
    pub fn join(&self, name: &str) -> Self {
        let label = Path::new(&self.label).join(name);
        Self {
            path: self.path.join(name),
            label: label.to_string_lossy().into_owned(),
            bounds: self.bounds.clone(),
        }
    }

    pub fn parent(&self) -> Self {
        let label = Path::new(&self.label).parent().unwrap_or(Path::new(""));
        Self {
            path: self.path.parent().unwrap_or(&self.path).to_owned(),
            label: label.to_string_lossy().into_owned(),
            bounds: self.bounds.clone(),
        }
    }

    /// Its name without the extension.
    pub fn stem(&self) -> String {
        let stem = self.path.file_stem().unwrap_or_default();
        stem.to_string_lossy().into_owned()
    }

    /// A broken link exists too, so that it is reported.
    pub fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok()
    }

    /// The same for all the ways to one file.
    pub fn real_path(&self) -> PathBuf {
        self.path
            .canonicalize()
            .unwrap_or_else(|_| self.path.clone())
    }

    pub fn problem(&self, line: usize, message: Text) -> FileProblem {
        let file = self.label.clone();
        FileProblem {
            file,
            line,
            message,
        }
    }

    pub fn read(&self) -> Result<String, Text> {
        let failed = |error: std::io::Error| Text::from(error.to_string());
        match &self.bounds {
            Some(project) => {
                let inside = self.path.strip_prefix(project.root()).unwrap_or(&self.path);
                files::read(project, &inside.to_string_lossy())
            }
            // To open a pipe would block.
            None if !fs::metadata(&self.path).map_err(failed)?.is_file() => {
                Err(text!("project-not-a-file"))
            }
            None => files::read_text(File::open(&self.path).map_err(failed)?),
        }
    }

    /// The Markdown files in and below this folder, in order of their paths.
    pub fn markdown_files(&self, problems: &mut Vec<FileProblem>) -> Vec<Self> {
        self.search(problems, |entry| {
            let is_markdown = entry
                .path
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("md"));
            is_markdown && !entry.stem().eq_ignore_ascii_case("README")
        })
    }

    /// What is wanted in and below this folder, in order of path. It does not look inside what it finds.
    pub fn search(
        &self,
        problems: &mut Vec<FileProblem>,
        is_wanted: impl Fn(&Self) -> bool,
    ) -> Vec<Self> {
        let mut found = Vec::new();
        let mut entered = BTreeSet::new();
        let mut folders = VecDeque::from([(self.clone(), 0)]);
        while let Some((folder, depth)) = folders.pop_front() {
            let Ok(real) = folder.path.canonicalize() else {
                continue;
            };
            // Even the names in a folder outside the project are private.
            if folder
                .bounds
                .as_ref()
                .is_some_and(|project| !project.shows(&real))
            {
                problems.push(folder.problem(1, text!("project-link-leads-out")));
                continue;
            }
            if entered.len() == MAX_FOLDERS || found.len() > MAX_FOUND {
                break;
            }
            if !entered.insert(real) {
                continue;
            }
            for entry in folder.entries() {
                if is_wanted(&entry) {
                    found.push(entry);
                } else if depth < MAX_DEPTH && entry.path.is_dir() {
                    folders.push_back((entry, depth + 1));
                }
            }
        }
        if entered.len() == MAX_FOLDERS || found.len() > MAX_FOUND {
            let message = text!(
                "project-too-many-files",
                files = MAX_FOUND,
                folders = MAX_FOLDERS
            );
            problems.push(self.problem(1, message));
        }
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.truncate(MAX_FOUND);
        found
    }

    fn entries(&self) -> Vec<Self> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.retain(|name| !name.starts_with('.') && name != "node_modules");
        names.sort();
        names.iter().map(|name| self.join(name)).collect()
    }
}
