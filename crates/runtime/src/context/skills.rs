//! Skills: folders with a `SKILL.md`, which an agent reads when it needs them.

use std::{collections::BTreeMap, fmt::Write, path::PathBuf};

use depute_core::text::{fair_share, headline};
use depute_text::{Text, text};

use super::{
    front_matter::{self, Document, Fault},
    location::Location,
    problem::Findings,
};

const FILE: &str = "SKILL.md";
/// The most that the list of skills takes in a system message.
const MAX_LIST_BYTES: usize = 6_000;
/// A description that had to be cut shorter than this says nothing.
const MIN_DESCRIPTION_BYTES: usize = 32;
const MAX_DESCRIPTION_CHARS: usize = 1_024;
const BUILT_IN: [&str; 1] = [include_str!(
    "../../prompts/skills/office-documents/SKILL.md"
)];

#[derive(Clone, Debug)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// What to type after its slash command, if anything.
    pub argument_hint: String,
    /// Whether a model may choose it, and whether a person may type it as a command.
    pub is_for_models: bool,
    pub is_for_people: bool,
    pub source: SkillSource,
}

#[derive(Clone, Debug)]
pub enum SkillSource {
    BuiltIn(&'static str),
    Folder(Location),
}

impl Skill {
    fn new(text: &str, folder_name: &str, source: SkillSource) -> Result<Self, Fault> {
        let document = front_matter::parse(text)?;
        let text_of = |key| {
            document
                .text(key)
                .map_err(|cause| (document.line_of(key), cause))
        };
        let flag = |key| {
            document
                .flag(key)
                .map_err(|cause| (document.line_of(key), cause))
        };
        let mut name = text_of("name")?;
        if !is_name(&name) {
            name = folder_name.split_whitespace().collect::<Vec<_>>().join("-");
        }
        let description = format!("{} {}", text_of("description")?, text_of("when_to_use")?);
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        if description.is_empty() {
            return Err((1, text!("project-skill-no-description")));
        }
        Ok(Self {
            name,
            description: headline(&description, MAX_DESCRIPTION_CHARS),
            argument_hint: document.text("argument-hint").unwrap_or_default(),
            is_for_models: flag("disable-model-invocation")? != Some(true),
            is_for_people: flag("user-invocable")? != Some(false),
            source,
        })
    }

    pub fn folder(&self) -> Option<&Location> {
        match &self.source {
            SkillSource::BuiltIn(_) => None,
            SkillSource::Folder(folder) => Some(folder),
        }
    }

    /// Where it is defined.
    pub fn label(&self) -> &str {
        self.folder().map_or("built in", |folder| &folder.label)
    }

    /// The whole of its `SKILL.md` as that is now.
    pub fn read(&self) -> Result<String, Text> {
        match &self.source {
            SkillSource::BuiltIn(text) => Ok((*text).to_owned()),
            SkillSource::Folder(folder) => folder.join(FILE).read(),
        }
    }

    /// What it tells an agent to do.
    pub fn instructions(&self) -> Result<String, Text> {
        let text = self.read()?;
        let document = front_matter::parse(&text).map_err(|(_, cause)| cause)?;
        Ok(self.instructions_in(&document))
    }

    pub fn instructions_in(&self, document: &Document) -> String {
        let Some(folder) = self.folder() else {
            return document.body.clone();
        };
        let folder = folder.path.to_string_lossy();
        format!(
            "[The paths in this skill start from its folder. Read them as skill:{}/PATH. Commands find them in {folder}]\n\n{}",
            self.name,
            document.body.replace("${CLAUDE_SKILL_DIR}", &folder)
        )
    }
}

/// Whether `name` can follow `skill:` or a slash.
fn is_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.:".contains(c);
    (1..=64).contains(&name.chars().count()) && name.chars().all(is_allowed)
}

#[derive(Default)]
pub struct Skills {
    by_name: BTreeMap<String, Skill>,
    /// The folders of the user's own skills, which commands must be able to read. A project's are in their reach already.
    pub personal_folders: Vec<PathBuf>,
}

impl Skills {
    pub fn load(folders: Vec<Location>, with_built_in: bool, findings: &mut Findings) -> Self {
        let mut skills = Self::default();
        for text in BUILT_IN.into_iter().filter(|_| with_built_in) {
            let skill = Skill::new(text, "", SkillSource::BuiltIn(text))
                .expect("built-in skills are valid");
            skills.by_name.insert(skill.name.clone(), skill);
        }
        for root in folders {
            for mut folder in root.search(&mut findings.problems, |entry| entry.join(FILE).exists())
            {
                let name = folder
                    .path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                // Its links are followed once, so that all later reads are of the folder that passes this one.
                folder.path = folder.real_path();
                let file = folder.join(FILE);
                let text = file.read().map_err(|cause| (1, cause));
                match text
                    .and_then(|text| Skill::new(&text, &name, SkillSource::Folder(folder.clone())))
                {
                    Ok(skill) => skills.add(skill, &root, &folder, findings),
                    Err((line, message)) => findings.problems.push(file.problem(line, message)),
                }
            }
        }
        skills
    }

    fn add(&mut self, skill: Skill, root: &Location, folder: &Location, findings: &mut Findings) {
        let real_path = folder.path.clone();
        let replaced = self.by_name.insert(skill.name.to_lowercase(), skill);
        if let Some(other) = replaced.as_ref().and_then(Skill::folder)
            && other.path != real_path
        {
            let note = other.problem(1, text!("project-passed-over", other = folder.label));
            findings.notes.push(note);
        }
        if folder.bounds.is_none() {
            // One mount serves all the skills of a root, but for those that are links to other places.
            let shown = Some(root.real_path()).filter(|root| real_path.starts_with(root));
            let shown = shown.unwrap_or(real_path);
            if !self.personal_folders.contains(&shown) {
                self.personal_folders.push(shown);
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Skill> {
        self.by_name.values()
    }

    pub fn find(&self, name: &str) -> Option<&Skill> {
        self.by_name.get(&name.to_lowercase())
    }

    fn for_models(&self) -> impl Iterator<Item = &Skill> {
        self.all().filter(|skill| skill.is_for_models)
    }

    /// Each skill that a model may choose, with its whole description.
    pub fn list(&self) -> String {
        self.list_within(usize::MAX)
    }

    /// The part of a system message that names them. The more there are, the less it says of each.
    pub fn describe(&self) -> String {
        let names: Vec<_> = self.for_models().map(|skill| skill.name.as_str()).collect();
        if names.is_empty() {
            return String::new();
        }
        let sizes = || self.for_models().map(|skill| skill.description.len());
        let taken: usize = names.iter().map(|name| name.len() + "- : …\n".len()).sum();
        let share = fair_share(sizes(), MAX_LIST_BYTES.saturating_sub(taken));
        let mut text =
            String::from("\nSkills. When one fits your task, first read skill:NAME and follow it.");
        if sizes().any(|size| size > share) {
            text += " For their whole descriptions, read or grep the path skill:";
        }
        if share >= MIN_DESCRIPTION_BYTES {
            return format!("{text}\n{}", self.list_within(share));
        }
        let names = names.join(", ");
        format!("{text}\n{}\n", cut(&names, MAX_LIST_BYTES))
    }

    fn list_within(&self, description_bytes: usize) -> String {
        self.for_models().fold(String::new(), |mut list, skill| {
            let _ = writeln!(
                list,
                "- {}: {}",
                skill.name,
                cut(&skill.description, description_bytes)
            );
            list
        })
    }
}

fn cut(text: &str, bytes: usize) -> String {
    headline(text, depute_core::text::head(text, bytes).chars().count())
}
