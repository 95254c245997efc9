//! The slash commands that files define: those in `commands` folders, and skills.

mod template;

use std::collections::BTreeMap;

use depute_core::{event::Expansion, text::headline};
use depute_text::{Text, text};
use serde::Serialize;

use super::{
    front_matter::{self, Document, Fault},
    location::Location,
    problem::Findings,
    skills::{Skill, Skills},
};

/// A slash command that a file defines.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CustomCommand {
    /// Its name, without the slash.
    pub name: String,
    /// What it does.
    pub description: String,
    /// What to type after its name. It may be empty.
    pub argument_hint: String,
    /// The file or skill folder that defines it.
    pub source: String,
    #[serde(skip)]
    definition: Definition,
}

#[derive(Clone, Debug)]
enum Definition {
    File(Location),
    Skill(Skill),
}

impl CustomCommand {
    /// A file that cannot be used still gives a command, so that whoever types it is told why.
    fn from_file(name: String, file: &Location, findings: &mut Findings) -> Self {
        let mut command = Self {
            name,
            description: String::new(),
            argument_hint: String::new(),
            source: file.label.clone(),
            definition: Definition::File(file.clone()),
        };
        let text = file.read().map_err(|cause| (1, cause));
        match text.as_deref().map_err(Clone::clone).and_then(parse) {
            Ok(document) => {
                let description = document
                    .text("description")
                    .ok()
                    .filter(|text| !text.is_empty());
                let first_words = document.body.trim_start_matches(['#', ' ']);
                command.description = headline(description.as_deref().unwrap_or(first_words), 200);
                command.argument_hint = document.text("argument-hint").unwrap_or_default();
            }
            Err((line, message)) => findings.problems.push(file.problem(line, message)),
        }
        command
    }

    fn from_skill(skill: &Skill) -> Self {
        Self {
            name: skill.name.clone(),
            description: headline(&skill.description, 200),
            argument_hint: skill.argument_hint.clone(),
            source: skill.label().to_owned(),
            definition: Definition::Skill(skill.clone()),
        }
    }

    pub(crate) fn is_skill(&self) -> bool {
        matches!(self.definition, Definition::Skill(_))
    }

    /// What the lead reads when a person types this command with these `arguments`. It is at most `max_bytes` long.
    pub(crate) fn expand(&self, arguments: &str, max_bytes: usize) -> Result<Expansion, Text> {
        let text = match &self.definition {
            Definition::File(file) => file.read(),
            Definition::Skill(skill) => skill.read(),
        }?;
        let document = parse(&text).map_err(|(_, cause)| cause)?;
        let mut body = match &self.definition {
            Definition::File(_) => document.body.clone(),
            Definition::Skill(skill) => skill.instructions_in(&document),
        };
        if document
            .text("context")
            .is_ok_and(|context| context == "fork")
        {
            let role = document.text("agent").ok().filter(|role| !role.is_empty());
            let role = role.map_or_else(String::new, |role| {
                format!(", in the role {role} if there is one")
            });
            body = format!("Have a sub-agent do the following{role}.\n\n{body}");
        }
        template::fill(&body, arguments, max_bytes)
    }
}

fn parse(text: &str) -> Result<Document<'_>, Fault> {
    let document = front_matter::parse(text)?;
    match document.body.is_empty() {
        true => Err((1, text!("project-command-empty"))),
        false => Ok(document),
    }
}

/// The name and the arguments of a message that starts with a slash.
pub fn split(message: &str) -> Option<(&str, &str)> {
    // Chinese keyboards may give the full-width slash.
    let line = message.trim().strip_prefix(['/', '／'])?;
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    Some((name, arguments.trim_start()))
}

#[derive(Default)]
pub struct Commands(BTreeMap<String, CustomCommand>);

impl Commands {
    /// A file in a subfolder is `/FOLDER:NAME`, and also `/NAME` where no other has that name. A skill replaces a file.
    pub fn load(folders: Vec<Location>, skills: &Skills, findings: &mut Findings) -> Self {
        let mut commands = Self::default();
        for folder in folders {
            for file in folder.markdown_files(&mut findings.problems) {
                let inner = file
                    .path
                    .strip_prefix(&folder.path)
                    .unwrap_or(&file.path)
                    .with_extension("");
                let name = inner
                    .to_string_lossy()
                    .replace('/', ":")
                    .replace(char::is_whitespace, "-");
                let command = CustomCommand::from_file(name, &file, findings);
                commands.add(command, findings);
            }
        }
        for skill in skills.all().filter(|skill| skill.is_for_people) {
            commands.add(CustomCommand::from_skill(skill), findings);
        }
        commands
    }

    fn add(&mut self, command: CustomCommand, findings: &mut Findings) {
        let other = command.source.clone();
        if let Some(CustomCommand {
            definition: Definition::File(file),
            ..
        }) = self.0.insert(command.name.to_lowercase(), command)
        {
            findings
                .notes
                .push(file.problem(1, text!("project-passed-over", other)));
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &CustomCommand> {
        self.0.values()
    }

    pub fn find(&self, name: &str) -> Option<&CustomCommand> {
        let name = name.to_lowercase();
        let in_subfolder = || {
            let ending = format!(":{name}");
            let mut matches = self.0.iter().filter(|(whole, _)| whole.ends_with(&ending));
            let (_, first) = matches.next()?;
            matches.next().is_none().then_some(first)
        };
        self.0.get(&name).or_else(in_subfolder)
    }
}
