//! Runs a task with its system calls intercepted, and answers each one.

use std::{
    io::{self, PipeReader},
    panic::resume_unwind,
    sync::mpsc,
    thread,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    io::{Errno, retry_on_intr},
};

use super::{
    answer::{BrokerResult, Done, Stop},
    caller::Caller,
    filter,
    kernel::{self, Listener},
};

/// Runs `task` on a thread under the filter, while `answer` serves that thread's processes on another.
pub(super) fn intercept<T: Send>(
    task: impl FnOnce() -> io::Result<T> + Send,
    answer: impl FnMut(&Caller) -> BrokerResult<Done> + Send,
) -> io::Result<T> {
    let (sender, listener) = mpsc::channel();
    let (ended, running) = io::pipe()?;
    thread::scope(|scope| {
        let broker = thread::Builder::new().name("broker".to_owned());
        let broker = broker.spawn_scoped(scope, move || {
            listener
                .recv()
                .map_or(Ok(()), |it| serve(&it, &ended, answer))
        })?;
        let launcher = thread::Builder::new().spawn_scoped(scope, move || {
            let _running = running;
            let _ = sender.send(Listener::install(&filter::program())?);
            task()
        })?;
        let result = launcher.join().unwrap_or_else(|panic| resume_unwind(panic));
        broker
            .join()
            .unwrap_or_else(|panic| resume_unwind(panic))
            .and(result)
    })
}

fn serve(
    listener: &Listener,
    ended: &PipeReader,
    mut answer: impl FnMut(&Caller) -> BrokerResult<Done>,
) -> io::Result<()> {
    kernel::detach_thread()?;
    loop {
        let mut ready = [
            PollFd::new(listener, PollFlags::IN),
            PollFd::new(ended, PollFlags::IN),
        ];
        retry_on_intr(|| poll(&mut ready, None))?;
        if !ready[1].revents().is_empty() || ready[0].revents().contains(PollFlags::HUP) {
            return Ok(());
        }
        let notice = match listener.receive() {
            Err(Errno::NOENT) => continue,
            received => received?,
        };
        match answer(&Caller { listener, notice }) {
            Ok(Done::Zero) => listener.finish(notice.id, Ok(0)),
            // The kernel can do both steps in one. But the caller would then go on while the file is still open for
            // writing here, and could not run it yet.
            Ok(Done::Opened {
                file,
                close_on_exec,
            }) => {
                listener.finish(
                    notice.id,
                    listener.hand_over(notice.id, file, close_on_exec),
                );
            }
            Err(Stop::Fail(error)) => listener.finish(notice.id, Err(error)),
            Err(Stop::Pass) => listener.pass(notice.id),
        }
    }
}
