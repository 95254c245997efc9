//! Makes a lead's changes to the real files on its command's behalf.
//!
//! The command's workspace is mounted read-only, and a seccomp filter pauses each call that may change a file. The
//! broker finds the place that the call names, asks the [`Guard`], announces the change, and makes it. Whatever
//! the broker passes on or never sees meets the read-only mount, so no race or unknown call gets around it.

mod answer;
mod caller;
mod calls;
mod filter;
mod kernel;
mod listen;
mod operations;
mod resolve;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, fs::File, io};

use answer::{Done, Stop};
use calls::Call;
use listen::intercept;
use operations::Operations;
use resolve::Resolver;

use crate::{Workspace, disk::BeforeChange, workspace::Guard};

/// Runs `launch`, which starts a sandbox with `workspace` read-only and waits for it. Also returns the protected paths
/// that the command tried to change.
pub(super) fn run<T: Send>(
    workspace: &Workspace,
    before_change: BeforeChange,
    launch: impl FnOnce() -> io::Result<T> + Send,
) -> io::Result<(T, Vec<String>)> {
    let resolver = Resolver {
        workspace: workspace.clone(),
        guard: Guard::new(workspace),
        top: workspace.folder()?,
    };
    let mut operations = Operations {
        resolver,
        before_change,
        refused: BTreeSet::new(),
    };
    let mut has_started = false;
    let result = intercept(launch, |caller| {
        has_started = has_started || operations.resolver.are_mounted_for(caller);
        if has_started {
            operations.perform(caller)
        } else {
            Err(Stop::Pass)
        }
    })?;
    Ok((result, operations.refused.into_iter().collect()))
}

/// Whether commands can be brokered here. `succeeds` runs a script in the sandbox.
pub(super) fn works(succeeds: impl FnOnce(&str) -> bool + Send) -> bool {
    // Nothing can be made at the top of the sandbox, so only the broker can open this.
    let tried = intercept(
        || Ok(succeeds(": > /brokered")),
        |caller| match caller.call() {
            Ok(Call::Open(name, ..)) if name.path == b"/brokered" => {
                caller.path_of(name.start).and(caller.umask())?;
                Ok(Done::Opened {
                    file: File::open("/dev/null").map_err(|_| Stop::Pass)?.into(),
                    close_on_exec: false,
                })
            }
            _ => Err(Stop::Pass),
        },
    );
    tried.unwrap_or(false)
}
