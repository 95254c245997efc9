//! `doctor`.

use depute::{Result, Runtime, SandboxStatus, mcp::Scope};

use crate::{Exit, args::SandboxFlags, mcp, output};

pub async fn doctor(flags: &SandboxFlags) -> Result<Exit> {
    let runtime = Runtime::builder()
        .with_everything()
        .config(crate::config(flags)?)
        .mcp(Scope::Workspace(".".into()))
        .build()
        .await?;
    let config = runtime.config();
    let user = runtime.local(".")?;
    let model = user.model().await;
    let sandbox = runtime.sandbox().await;
    let roles = user.roles().await?;
    let problems: Vec<_> = roles
        .problems
        .iter()
        .map(ToString::to_string)
        .chain(mcp::problems(&runtime).await)
        .collect();
    let servers = runtime.mcp_servers().into_iter();
    let servers = servers.filter_map(|server| {
        Some((
            "mcp",
            format!("{}: {} tools", server.name, server.tools.as_ref().ok()?),
        ))
    });
    let is_sound = model.is_ok()
        && !matches!(sandbox, SandboxStatus::Unavailable { .. })
        && problems.is_empty();
    let absent = if config.file.exists() {
        ""
    } else {
        " (not there, and not needed)"
    };
    let network = if config.sandbox.network {
        "on"
    } else {
        "off; allow it with --network or sandbox.network"
    };
    let findings = [
        (
            "model",
            model.unwrap_or_else(|error| format!("none. {error}")),
        ),
        ("config", format!("{}{absent}", config.file.display())),
        ("database", runtime.database()),
        ("sandbox", sandbox.to_string()),
        ("network", network.into()),
        (
            "roles",
            roles
                .roles
                .iter()
                .map(|role| role.name.as_str())
                .collect::<Vec<_>>()
                .join(", "),
        ),
    ];
    let problems = problems.into_iter().map(|problem| ("problem", problem));
    let rows: Vec<_> = findings
        .into_iter()
        .chain(servers)
        .chain(problems)
        .map(|(what, finding)| vec![what.into(), finding])
        .collect();
    output::text(&output::table(&rows));
    Ok(if is_sound { Exit::Done } else { Exit::Failed })
}
