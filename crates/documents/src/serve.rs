//! The child's side: it confines itself, parses its input and exits.

use std::{
    io::{self, Read, Write},
    panic,
    sync::atomic::Ordering::Relaxed,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{
    Format, Unreadable,
    child::{FLAG, IS_ENABLED, UNREADABLE},
    limits::{MAX_TEXT_BYTES, MEMORY_BYTES, TIME},
    parsers,
};

const CUT: &str = "\n[The document goes on, but its text is cut here at the limit of 16 MiB.]\n";

/// Lets this program read PDF files and office documents. Call it first thing in `main`.
///
/// Each document is parsed by a new process of the running program. In such a process, this does the work and never returns.
/// In any other it returns at once.
pub fn init() {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_none_or(|first| first != FLAG) {
        return IS_ENABLED.store(true, Relaxed);
    }
    let name = arguments.next().unwrap_or_default();
    let format = [
        Format::Pdf,
        Format::Word,
        Format::Spreadsheet,
        Format::Slides,
    ]
    .into_iter()
    .find(|format| name == *format.to_string());
    confine();
    let (answer, code) = match format
        .ok_or("its format is unknown".into())
        .and_then(parse_input)
    {
        Ok(text) => (text, 0),
        Err(why) => (why.0, UNREADABLE),
    };
    let mut output = io::stdout();
    let is_written = output
        .write_all(answer.as_bytes())
        .and_then(|()| output.flush())
        .is_ok();
    std::process::exit(if is_written { code.into() } else { 1 })
}

/// With no descriptors to spare, it can open neither a file nor a connection. The limit on time ends it if its parent is gone.
fn confine() {
    for (resource, most) in [
        (Resource::As, MEMORY_BYTES),
        (Resource::Cpu, TIME.as_secs() + 5),
        (Resource::Core, 0),
        (Resource::Nofile, 0),
        (Resource::Nproc, 0),
    ] {
        let most = Some(
            getrlimit(resource)
                .maximum
                .map_or(most, |lower| lower.min(most)),
        );
        // macOS refuses a limit on memory, and the others are still worth having there.
        let _ = setrlimit(
            resource,
            Rlimit {
                current: most,
                maximum: most,
            },
        );
    }
}

fn parse_input(format: Format) -> Result<String, Unreadable> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .map_err(Unreadable::damaged)?;
    let mut text = panic::catch_unwind(|| parsers::parse(format, bytes))
        .map_err(|_| Unreadable::damaged("the parser gave up on it"))??;
    text.retain(|c| !c.is_control() || c == '\n' || c == '\t');
    if text.len() >= MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES - CUT.len() - 1));
        text += CUT;
    }
    Ok(text)
}
