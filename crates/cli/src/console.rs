//! `console`: the web console on the current folder, for the person at this machine.

use std::{io::Write, path::Path};

use depute::{Result, Runtime, tr};
use depute_server::{Approvals, Server};
use tempfile::NamedTempFile;

use crate::{agent_runtime::runtime_for_agents, args::ConsoleArguments, output, serve, setup};

pub async fn console(
    ConsoleArguments {
        listen,
        no_open,
        sandbox,
    }: ConsoleArguments,
) -> Result<()> {
    let approvals = Approvals::default();
    let asked = approvals.clone();
    let builder = Runtime::builder()
        .with_everything()
        .sending_files()
        .approver(move |approval| asked.ask(approval));
    let runtime = runtime_for_agents(builder, &sandbox, None).await?;
    let stop = serve::stop_signal()?;
    let user = runtime.local(".")?;
    let language = setup::language(&runtime).await;
    let token = depute::new_token();
    let folder = user.workspace().display().to_string();
    let server = Server::bind_personal(runtime.clone(), &listen, user, &token, approvals).await?;
    // The token goes in the fragment, which a browser never sends to a server.
    let address = format!("http://{}/#token={token}", server.address());
    output::note(&tr!(language, "cli-console-address", folder));
    output::line(&address);
    let opened = (!no_open).then(|| open_browser(&address, &runtime.config().home));
    if let Some(Err(_)) = &opened {
        output::note(&tr!(language, "cli-console-no-browser"));
    }
    server.run(stop).await;
    Ok(())
}

/// Opens a private file that redirects to `address`. The address holds a token, and every user of the machine can read
/// a command's arguments.
fn open_browser(address: &str, home: &Path) -> std::io::Result<NamedTempFile> {
    let mut page = tempfile::Builder::new()
        .prefix("console-")
        .suffix(".html")
        .tempfile_in(home)?;
    write!(
        page,
        r#"<!doctype html><title>depute</title><meta http-equiv="refresh" content="0;url={address}">"#
    )?;
    open::that_detached(page.path())?;
    Ok(page)
}
