//! The seccomp program that picks out the calls which may change a file.

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter,
};

use super::calls::{self, When};

/// Calls of another ABI, such as a 32-bit program's, have other numbers. They are left to the read-only mount.
const NATIVE_ABI: u32 = if cfg!(target_arch = "x86_64") {
    0xc000_003e
} else {
    0xc000_00b7
};

const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;
/// Newer ways to do what the broker serves. Told that one is missing, programs use the older way.
const WITHHELD: [c_long; 3] = [libc::SYS_io_uring_setup, SYS_SETXATTRAT, SYS_REMOVEXATTRAT];

/// Offsets in `seccomp_data`. An argument's low half comes first.
const NUMBER: u32 = 0;
const ABI: u32 = 4;
const ARGUMENTS: u32 = 16;

const ALLOW: sock_filter = statement(BPF_RET, libc::SECCOMP_RET_ALLOW);
const NOTIFY: sock_filter = statement(BPF_RET, libc::SECCOMP_RET_USER_NOTIF);
const MISSING: sock_filter = statement(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

const fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: 0,
        k,
    }
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Runs `body` if the value loaded last passes the test, and otherwise skips it.
fn only_if(test: u32, operand: u32, body: &[sock_filter]) -> Vec<sock_filter> {
    [
        &[sock_filter {
            jf: body.len() as u8,
            ..statement(BPF_JMP | test | BPF_K, operand)
        }],
        body,
    ]
    .concat()
}

pub(super) fn program() -> Vec<sock_filter> {
    let mut native = vec![load(NUMBER)];
    for (number, when, _) in calls::all() {
        let verdict = match *when {
            When::Always => vec![NOTIFY],
            When::AnyBit { argument, bits } => [
                vec![load(ARGUMENTS + 8 * argument)],
                only_if(BPF_JSET, bits as u32, &[NOTIFY]),
                vec![ALLOW],
            ]
            .concat(),
        };
        native.extend(only_if(BPF_JEQ, *number as u32, &verdict));
    }
    native.extend(
        WITHHELD
            .into_iter()
            .flat_map(|number| only_if(BPF_JEQ, number as u32, &[MISSING])),
    );
    [
        vec![load(ABI)],
        only_if(BPF_JEQ, NATIVE_ABI, &native),
        vec![ALLOW],
    ]
    .concat()
}
