//! Instruction files: `AGENTS.md`, `CLAUDE.md`, rules, and what they import.

mod imports;

use std::{
    collections::{BTreeSet, HashMap},
    fmt::Write,
    path::{Path, PathBuf},
    sync::Arc,
};

use depute_core::text::{fair_share, headline, shorten};
use depute_text::text;
use depute_workspace::Workspace;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use parking_lot::Mutex;

use self::imports::Importer;
use super::{front_matter, location::Location, problem::Findings, sources::Folders};

const FILE_NAMES: [&str; 4] = [
    "AGENTS.override.md",
    "AGENTS.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
];
const MAX_FILE_BYTES: usize = 40 << 10;
/// Of all the files that start a system message.
const MAX_BYTES: usize = 80 << 10;
const MAX_PROBLEMS_TOLD: usize = 5;

/// One file's instructions.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub file: Location,
    pub text: String,
    /// For a rule about some files only: the folder that its patterns start from, and those patterns.
    scope: Option<(PathBuf, GlobSet)>,
}

impl Instruction {
    pub fn is_conditional(&self) -> bool {
        self.scope.is_some()
    }

    /// The file under its name, in about `bytes`.
    pub fn quote(&self, bytes: usize) -> String {
        let label = &self.file.label;
        let is_readable = self.file.bounds.is_some() && !label.starts_with("..");
        let text = shorten(
            &self.text,
            bytes.min(MAX_FILE_BYTES),
            is_readable.then_some(label),
        );
        format!("Instructions from {label}:\n{text}")
    }

    fn covers(&self, path: &Path) -> bool {
        self.scope.as_ref().is_none_or(|(base, patterns)| {
            path.strip_prefix(base)
                .is_ok_and(|inner| patterns.is_match(inner))
        })
    }
}

#[derive(Default)]
pub struct Instructions {
    /// The user's own, and then those of each folder from the top of the checkout down to the workspace.
    pub at_start: Vec<Instruction>,
    /// The files that could not be used, and why.
    unusable: Vec<String>,
    workspace: Option<Location>,
    importer: Importer,
    /// Those of the subfolders that agents have worked in so far.
    below: Mutex<HashMap<PathBuf, Arc<[Instruction]>>>,
}

impl Instructions {
    pub fn load(folders: &Folders, readable: &[PathBuf], findings: &mut Findings) -> Self {
        let workspace = folders.project.last().cloned();
        let importer = Importer::new(folders, readable);
        let earlier_problems = findings.problems.len();
        let mut reader = Reader::new(&importer, findings);
        let claude = folders.personal.claude.as_ref();
        let codex = folders.personal.codex.as_ref();
        reader.first_of(
            [
                folders.data.as_ref().map(|data| data.join("AGENTS.md")),
                folders.data.as_ref().map(|data| data.join("CLAUDE.md")),
                claude.map(|claude| claude.join("CLAUDE.md")),
                codex.map(|codex| codex.join("AGENTS.override.md")),
                codex.map(|codex| codex.join("AGENTS.md")),
            ]
            .into_iter()
            .flatten(),
        );
        if let (Some(claude), Some(workspace)) = (claude, &workspace) {
            reader.rules(&claude.join("rules"), &workspace.path);
        }
        folders
            .project
            .iter()
            .for_each(|folder| reader.folder(folder));
        let at_start = reader.found;
        let problems = findings.problems[earlier_problems..]
            .iter()
            .take(MAX_PROBLEMS_TOLD);
        let unusable = problems
            .map(|problem| headline(&problem.to_string(), 300))
            .collect();
        let share = share_of(&at_start);
        for long in at_start.iter().filter(|file| file.text.len() > share) {
            let message = text!("project-instructions-cut", bytes = share);
            findings.problems.push(long.file.problem(1, message));
        }
        Self {
            at_start,
            unusable,
            workspace,
            importer,
            below: Mutex::default(),
        }
    }

    /// The part of a system message that holds them.
    pub fn describe(&self) -> String {
        let share = share_of(&self.at_start);
        let always = self.at_start.iter().filter(|file| !file.is_conditional());
        always.fold(String::new(), |mut text, file| {
            let _ = writeln!(text, "\n{}", file.quote(share));
            text
        })
    }

    /// For a lead, because in most front ends nobody else can tell the user.
    pub fn describe_problems(&self) -> String {
        if self.unusable.is_empty() {
            return String::new();
        }
        format!(
            "\nTell the user, once, that these instructions could not be read:\n{}\n",
            self.unusable.join("\n")
        )
    }

    /// Whether work on `path` can be answered by [`Self::for_path`] with no look at the disk.
    pub fn has_looked_above(&self, path: &Path) -> bool {
        let below = self.below.lock();
        self.workspace.is_none() || subfolders_above(path).all(|folder| below.contains_key(folder))
    }

    /// What an agent must know to work on `path`, besides its system message. `path` is from the workspace's root.
    pub fn for_path(&self, path: &Path) -> Vec<Instruction> {
        let Some(workspace) = &self.workspace else {
            return Vec::new();
        };
        let mut below: Vec<_> = subfolders_above(path)
            .map(|folder| {
                let known = self.below.lock().get(folder).cloned();
                let files = known
                    .unwrap_or_else(|| self.in_subfolder(folder, &mut Findings::default()).into());
                self.below.lock().insert(folder.to_owned(), files.clone());
                files
            })
            .collect();
        below.reverse();
        let whole_path = workspace.path.join(path);
        let rules = self.at_start.iter().filter(|file| file.is_conditional());
        let all = rules.chain(below.iter().flat_map(|files| files.iter()));
        all.filter(|file| file.covers(&whole_path))
            .cloned()
            .collect()
    }

    /// Those of every subfolder that searches enter.
    pub fn in_all_subfolders(
        &self,
        workspace: &Workspace,
        findings: &mut Findings,
    ) -> Vec<Instruction> {
        let mut folders = BTreeSet::new();
        workspace.for_each_file(|path| {
            let owner = match (path.find("/.claude/"), path.rsplit_once('/')) {
                (Some(end), _) => Some(&path[..end]),
                (None, Some((folder, name)))
                    if FILE_NAMES.contains(&name) && folder != ".claude" =>
                {
                    Some(folder)
                }
                _ => None,
            };
            folders.extend(owner.map(PathBuf::from));
        });
        folders
            .iter()
            .flat_map(|folder| self.in_subfolder(folder, findings))
            .collect()
    }

    fn in_subfolder(&self, folder: &Path, findings: &mut Findings) -> Vec<Instruction> {
        let Some(workspace) = &self.workspace else {
            return Vec::new();
        };
        let folder = workspace.join(&folder.to_string_lossy());
        let mut reader = Reader::new(&self.importer, findings);
        let always = self.at_start.iter().filter(|file| !file.is_conditional());
        reader.taken = always.map(|file| file.file.real_path()).collect();
        reader.folder(&folder);
        // What an installed package tells agents is not what the user does.
        let is_ignored = || {
            folder
                .bounds
                .as_ref()
                .is_some_and(|project| project.ignores_folder(&folder.path))
        };
        match reader.found.is_empty() || is_ignored() {
            true => Vec::new(),
            false => reader.found,
        }
    }
}

fn subfolders_above(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors()
        .skip(1)
        .filter(|folder| !folder.as_os_str().is_empty())
}

fn share_of(files: &[Instruction]) -> usize {
    let always = files.iter().filter(|file| !file.is_conditional());
    fair_share(always.map(|file| file.text.len()), MAX_BYTES).min(MAX_FILE_BYTES)
}

/// Gathers files, each once.
struct Reader<'a> {
    importer: &'a Importer,
    findings: &'a mut Findings,
    found: Vec<Instruction>,
    taken: BTreeSet<PathBuf>,
}

impl<'a> Reader<'a> {
    /// As in Claude Code.
    const MAX_IMPORT_DEPTH: usize = 4;
    const MAX_FILES: usize = 300;

    fn new(importer: &'a Importer, findings: &'a mut Findings) -> Self {
        Self {
            importer,
            findings,
            found: Vec::new(),
            taken: BTreeSet::new(),
        }
    }

    fn folder(&mut self, folder: &Location) {
        let agents = ["AGENTS.override.md", "AGENTS.md"].map(|name| folder.join(name));
        let claude = ["CLAUDE.md", ".claude/CLAUDE.md"].map(|name| folder.join(name));
        if agents.iter().any(Location::exists) {
            self.first_of(agents.into_iter().chain(claude));
        } else {
            claude.into_iter().for_each(|file| self.first_of([file]));
        }
        self.rules(&folder.join(".claude/rules"), &folder.path);
        self.first_of([folder.join("CLAUDE.local.md")]);
    }

    /// Takes the first of these files that has any text, and notes that the others are passed over.
    fn first_of(&mut self, files: impl IntoIterator<Item = Location>) {
        let mut chosen: Option<String> = None;
        for file in files.into_iter().filter(Location::exists) {
            if let Some(other) = &chosen {
                if !self.taken.contains(&file.real_path()) {
                    let note = file.problem(1, text!("project-passed-over", other));
                    self.findings.notes.push(note);
                }
            } else if let Some(text) = self.read(&file) {
                chosen = Some(file.label.clone());
                self.take(
                    Instruction {
                        file,
                        text,
                        scope: None,
                    },
                    0,
                );
            }
        }
    }

    fn rules(&mut self, folder: &Location, base: &Path) {
        for file in folder.markdown_files(&mut self.findings.problems) {
            let Some(text) = self.read(&file) else {
                continue;
            };
            match rule(&text) {
                Ok((text, patterns)) => {
                    let scope = patterns.map(|patterns| (base.to_owned(), patterns));
                    self.take(Instruction { file, text, scope }, 0);
                }
                Err((line, message)) => self.findings.problems.push(file.problem(line, message)),
            }
        }
    }

    fn read(&mut self, file: &Location) -> Option<String> {
        let report = |cause| self.findings.problems.push(file.problem(1, cause));
        let text = file.read().map_err(report).ok()?;
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    /// Adds a file, followed by those that it imports.
    fn take(&mut self, instruction: Instruction, depth: usize) {
        let real_path = instruction.file.real_path();
        if self.taken.contains(&real_path) {
            return;
        }
        if self.found.len() == Self::MAX_FILES || depth > Self::MAX_IMPORT_DEPTH {
            let message = text!(
                "project-too-many-imports",
                files = Self::MAX_FILES,
                depth = Self::MAX_IMPORT_DEPTH
            );
            return self
                .findings
                .problems
                .push(instruction.file.problem(1, message));
        }
        self.taken.insert(real_path);
        let imported = self
            .importer
            .imports(&instruction.file, &instruction.text, self.findings);
        let scope = instruction.scope.clone();
        self.found.push(instruction);
        for file in imported {
            if let Some(text) = self.read(&file) {
                let scope = scope.clone();
                self.take(Instruction { file, text, scope }, depth + 1);
            }
        }
    }
}

/// A rule's text, and the patterns of the files that it is about, if it names any.
fn rule(text: &str) -> Result<(String, Option<GlobSet>), front_matter::Fault> {
    let document = front_matter::parse(text)?;
    let fault = |cause| (document.line_of("paths"), cause);
    let patterns = document.texts("paths").map_err(fault)?;
    let mut set = GlobSetBuilder::new();
    let invalid =
        |error: globset::Error| fault(text!("project-bad-pattern", cause = error.to_string()));
    for pattern in patterns
        .iter()
        .flat_map(|list| front_matter::split_list(list, |c| c == ','))
    {
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        // As in `.gitignore`, a pattern with no slash holds at any depth, and one for a folder holds for all in it.
        let start = if pattern.contains('/') { "" } else { "**/" };
        for end in ["", "/**"] {
            let whole = format!("{start}{}{end}", pattern.trim_start_matches('/'));
            set.add(
                GlobBuilder::new(&whole)
                    .literal_separator(true)
                    .build()
                    .map_err(invalid)?,
            );
        }
    }
    let set = set.build().map_err(invalid)?;
    Ok((document.body.clone(), (!set.is_empty()).then_some(set)))
}
