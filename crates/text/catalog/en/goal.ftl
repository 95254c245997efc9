### Goals, and the review of their work.

goal-unknown-none-open = There is no open goal "{ $goal }". Open goals: none.
goal-unknown = There is no open goal "{ $goal }". Open goals: { $open }.
goal-nobody-working = No sub-agent is working on that goal. Send its result back, or delegate it.
goal-too-many-steers = { $agent } has { $count } unread messages, which is the limit.
goal-steered = { $agent } reads it before its next step.
goal-dropped = Dropped { $goal }, and discarded any work on it.
goal-needs-reason = A send-back needs a reason: say what to change.
goal-sent-back = Sent back to { $agent }, which works on it in the background.
goal-revision-not-delegated = No work has been delegated on revision { $revision } of this goal, and work on an earlier revision never merges. Delegate it, or drop it.
goal-still-working = { $agent } is still working on this goal. Wait for its result.
goal-stale-run = { $seen } is not the latest work on this goal. Look at the diff of { $run }.
goal-needs-run = A review must name the run_id whose diff you saw.
goal-not-started = Not started. { $reason }
goal-sub-agent-limit = The limit of { $limit } sub-agents for one request is reached.
goal-agent-busy = { $agent } is still working.
goal-words-too-long = A sub-agent can be told { $bytes } bytes; say less.
goal-not-delegated = No work has been delegated on this revision of the goal.
goal-diff-not-ready = { $agent } is still working on this goal; look when it has finished.
goal-being-rechecked = This work is being checked again; look when that has ended.
goal-accepted-unchanged = Accepted, and the goal is closed. It changed no files.
goal-accepted =
    Accepted, and the goal is closed. Merged:
    { $files }
goal-check-stopped = Stopped before the check had ended, so nothing was merged.
goal-stays-open = The goal stays open and the work is kept.
goal-state-unowned = not delegated
goal-state-working = under way
goal-state-in-review = in review
goal-state-awaiting-user = waits for you
goal-state-conflict = in conflict
goal-state-accepted = accepted
goal-state-dropped = dropped
