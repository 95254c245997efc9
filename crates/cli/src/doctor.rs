//! `doctor`: what is in force, and what is wrong.

use depute::{Result, RoleProblem, Runtime, SandboxStatus, Text, mcp::Scope, text};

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
    let roles = user.roles().await?;
    let mut problems: Vec<_> = roles.problems.iter().map(RoleProblem::text).collect();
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
    let role_names: Vec<_> = roles.roles.iter().map(|role| role.name.as_str()).collect();
    let mut findings = vec![
        [text!("cli-doctor-model"), model],
        [text!("cli-doctor-config"), file],
        [text!("cli-doctor-database"), runtime.database().into()],
        [text!("cli-doctor-sandbox"), sandbox.text()],
        [text!("cli-doctor-network"), network],
        [text!("cli-doctor-roles"), role_names.join(", ").into()],
    ];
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
