//! `doctor`: what is in force, and what is wrong.

use std::collections::BTreeMap;

use depute::{
    FileProblem, FoundFile, ProjectFiles, Result, Runtime, SandboxStatus, Text, mcp::Scope, text,
};

use crate::{args::SandboxFlags, exit::Exit, mcp, output, setup};

pub async fn doctor(flags: &SandboxFlags) -> Result<Exit> {
    let runtime = Runtime::builder()
        .with_everything()
        .config(setup::load_config_with(flags)?)
        .mcp(Scope::Workspace(".".into()))
        .build()
        .await?;
    let config = runtime.config();
    let user = runtime.local(".")?;
    let model = user.model().await;
    let sandbox = runtime.sandbox().await;
    let files = user.project_files().await?;
    let mut problems: Vec<_> = files.problems.iter().map(FileProblem::text).collect();
    problems.extend(mcp::problems(&runtime).await);
    let is_healthy =
        model.is_ok() && !matches!(sandbox, SandboxStatus::Unavailable(_)) && problems.is_empty();

    let model = model.map_or_else(
        |error| text!("cli-doctor-no-model", cause = error.text()),
        Text::from,
    );
    let file = match config.file.exists() {
        true => config.file.display().to_string().into(),
        false => text!("cli-doctor-no-config", file = config.file),
    };
    let network = match config.sandbox.network {
        true => text!("cli-doctor-network-on"),
        false => text!("cli-doctor-network-off"),
    };
    let mut findings = vec![
        [text!("cli-doctor-model"), model],
        [text!("cli-doctor-config"), file],
        [text!("cli-doctor-database"), runtime.database().into()],
        [text!("cli-doctor-sandbox"), sandbox.text()],
        [text!("cli-doctor-network"), network],
    ];
    findings.extend(project_rows(&files));
    for server in runtime.mcp_servers() {
        if let Ok(count) = server.tools {
            let tools = text!("cli-doctor-tools", server = server.name, count);
            findings.push(["mcp".into(), tools]);
        }
    }
    for problem in problems {
        findings.push([text!("cli-doctor-problem"), problem]);
    }

    let language = setup::language(&runtime).await;
    let row = |finding: [Text; 2]| finding.map(|cell| cell.translate(language)).into();
    let rows: Vec<_> = findings.into_iter().map(row).collect();
    output::text(&output::table(&rows));
    Ok(if is_healthy { Exit::Done } else { Exit::Failed })
}

fn project_rows(files: &ProjectFiles) -> Vec<[Text; 2]> {
    let always = files.instructions.iter().map(|file| file.as_str().into());
    let later = files
        .later_instructions
        .iter()
        .map(|file| text!("cli-doctor-later", file));
    let sections = [
        (
            text!("cli-doctor-instructions"),
            always.chain(later).collect(),
        ),
        (text!("cli-doctor-skills"), by_folder(&files.skills, "")),
        (
            text!("cli-doctor-commands"),
            by_folder(&files.commands, "/"),
        ),
        (text!("cli-doctor-roles"), by_folder(&files.roles, "")),
        (text!("cli-doctor-note"), without_repeats(&files.notes)),
    ];
    let rows = |(heading, lines): (Text, Vec<Text>)| {
        lines.into_iter().map(move |line| [heading.clone(), line])
    };
    sections.into_iter().flat_map(rows).collect()
}

/// A line for each folder, with the names that it defines.
fn by_folder(found: &[FoundFile], prefix: &str) -> Vec<Text> {
    let mut folders: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for FoundFile { name, source } in found {
        let folder = source
            .rsplit_once('/')
            .map_or(source.as_str(), |(folder, _)| folder);
        folders
            .entry(folder)
            .or_default()
            .push(format!("{prefix}{name}"));
    }
    let line =
        |(folder, names): (&str, Vec<String>)| format!("{folder}: {}", names.join(", ")).into();
    folders.into_iter().map(line).collect()
}

/// A collection of a hundred files often earns one note a hundred times.
fn without_repeats(notes: &[FileProblem]) -> Vec<Text> {
    let mut alike: BTreeMap<&str, Vec<&FileProblem>> = BTreeMap::new();
    for note in notes {
        alike.entry(&note.message).or_default().push(note);
    }
    let line = |notes: Vec<&FileProblem>| match notes.len() - 1 {
        0 => notes[0].text(),
        count => text!("cli-doctor-more-files", first = notes[0].text(), count),
    };
    alike.into_values().map(line).collect()
}
