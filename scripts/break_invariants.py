#!/usr/bin/env python3
"""Shows that the simulation has teeth: breaks each invariant in a copy of the source, in turn, and expects it to notice."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "target" / "break-invariants"
CRATES = COPY / "crates"


class Damage(NamedTuple):
    invariant: int
    file: str
    sound: str
    broken: str
    # Another invariant that the same damage breaks, and that the audit may therefore report first.
    also: int | None = None


DAMAGES = [
    Damage(1, "core/src/state/runs.rs", "wakes: !status.stops_tree(),", "wakes: true,"),
    Damage(2, "core/src/step.rs", "if agent.inbox.is_empty() => Step::Ask", "if id.is_lead() || agent.inbox.is_empty() => Step::Ask"),
    Damage(3, "runtime/src/engine/agent/calls.rs", "Some(CallState::Started { .. }) =>", "Some(CallState::Delegated) =>"),
    Damage(4, "core/src/step.rs", "Status::Truncated,", "Status::Completed,"),
    Damage(5, "core/src/orders.rs", "Progress::Withheld, _) => Ok(())", "Progress::Withheld | Progress::Waiting { .. }, _) => Ok(())"),
    Damage(6, "runtime/src/engine/tree/merge.rs", "self.retry_forever(apply).await", "if merge.goal_id.is_some() { Applied::Merged } else { self.retry_forever(apply).await }", also=5),
    Damage(7, "core/src/state/lines.rs", "line.working -= 1;", ""),
    Damage(8, "runtime/src/services/tenant.rs", "resize(profile.settings.llm_max_concurrent);", "resize(profile.settings.llm_max_concurrent + 1);"),
    Damage(9, "runtime/src/tools/toolbox.rs", "|spec| parents.contains(&spec.name)", "|_| !parents.is_empty()"),
    Damage(10, "runtime/src/engine/agent/ask.rs", "messages.extend_from_slice(&agent.history[messages.len()..]);", "messages.clone_from(&agent.history); if messages.len() > 4 { messages.insert(1, messages[0].clone()); }"),
    Damage(11, "core/src/step.rs", "if run.steps >= budget.steps =>", "if run.steps > budget.steps =>"),
    Damage(12, "runtime/src/engine/agent/calls.rs", "CallState::Started { before } => Some(before.clone())", "CallState::Started { before } => before.clone().map(Some)"),
    Damage(12, "runtime/src/engine/journal/stored.rs", "Event::CallStarted { .. } | Event::CheckStarted", "Event::CheckStarted"),
    Damage(5, "runtime/src/engine/tree/review.rs", "rechecks < MAX_RECHECKS", "rechecks > MAX_RECHECKS"),
    Damage(13, "runtime/src/engine/agent/compact.rs", "completion.truncated || completion.reply.text.trim().is_empty()", "completion.truncated"),
    Damage(14, "runtime/src/engine/agent/model_call.rs", "has_answered && !", "!has_answered && !"),
    Damage(15, "core/src/state/stored.rs", "ended: stored.ended,", "ended: 0,"),
]  # fmt: skip


def objections(damage: Damage) -> set[int]:
    """The invariants that the simulation reports while the damage is in place."""
    path = CRATES / damage.file
    source = path.read_text()
    if source.count(damage.sound) != 1:
        sys.exit(f"{damage.file} must hold {damage.sound!r} exactly once")
    try:
        path.write_text(source.replace(damage.sound, damage.broken))
        command = ["timeout", "900", "cargo", "test", "--quiet", "--package", "depute", "--no-default-features"]
        command += ["--lib", "every_invariant_holds"]
        ran = subprocess.run(command, cwd=CRATES, capture_output=True, text=True, check=False)
    finally:
        path.write_text(source)
    if "could not compile" in ran.stderr:
        sys.exit(ran.stderr)
    return {int(number) for number in re.findall(r"invariant (\d+):", ran.stdout)}


def main() -> int:
    shutil.rmtree(CRATES, ignore_errors=True)
    shutil.copytree(ROOT / "crates", CRATES, copy_function=shutil.copyfile)
    for name in ("Cargo.toml", "Cargo.lock"):
        shutil.copyfile(ROOT / name, COPY / name)
    missed = 0
    for damage in DAMAGES:
        if len(sys.argv) == 1 or str(damage.invariant) in sys.argv[1:]:
            found = objections(damage)
            missed += found.isdisjoint({damage.invariant, damage.also})
            print(f"broke invariant {damage.invariant}; the simulation reports {sorted(found)}", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
