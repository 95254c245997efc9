//! Finds a program that is safe to run outside the sandbox.

use std::path::{Path, PathBuf};

/// A program on `PATH` that depute runs outside the sandbox. `PATH` often names folders in the workspace, where an
/// agent can put programs, so those are skipped.
pub(crate) fn trusted_program(name: &str, workspace: Option<&Path>) -> Option<PathBuf> {
    let is_outside = |path: &Path| workspace.is_none_or(|root| !path.starts_with(root));
    let is_trusted = |program: &PathBuf| {
        let real = program.canonicalize();
        program.is_absolute()
            && is_outside(program)
            && real.is_ok_and(|real| real.is_file() && is_outside(&real))
    };
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(is_trusted)
}
