### Where a run stands, and why it ended.

run-stopped-after-failure = { $reason } It had just failed: { $cause }
run-status-queued = queued
run-status-working = working
run-status-completed = completed
run-status-conflict = conflict
run-status-empty = no answer
run-status-truncated = cut off
run-status-step-limit = out of steps
run-status-stuck = stuck
run-status-failed = failed
run-status-cancelled = cancelled
run-status-superseded = superseded
run-status-out-of-budget = out of budget
run-calls-spent = The budget of { $limit } model calls since your last message is spent, so all work has stopped. Goals and unmerged changes are kept: send another message to go on, or raise `budget.calls` in config.toml.
    .member = The budget of { $limit } model calls since your last message is spent, so all work has stopped. Goals and unmerged changes are kept: send another message to go on, or ask your operator to raise the budget.
run-tokens-spent = The budget of { $limit } model tokens since your last message is spent, so all work has stopped. Goals and unmerged changes are kept: send another message to go on, or raise `budget.tokens` in config.toml.
    .member = The budget of { $limit } model tokens since your last message is spent, so all work has stopped. Goals and unmerged changes are kept: send another message to go on, or ask your operator to raise the budget.
run-step-limit = The run reached its limit of { $limit } model calls.
run-stuck = The model kept making calls that failed, also after a warning.
run-truncated = The model's reply stopped at its output limit.
run-empty = The model answered with nothing.
run-goal-revised = Its goal was revised.
run-goal-dropped = Its goal was dropped.
run-refused-image = Refused: image { $number } of “{ $source }”
run-refused-summary = Refused: a part of the summary of the earlier conversation
run-refused-result = Refused: the result of “{ $source }”
run-refused-message = Refused: the message “{ $source }”
run-allowance-spent = Today's allowance of { $limit } tokens on the shared model is spent, so all work has stopped. Goals and unmerged changes are kept: go on tomorrow, or set a personal model.
run-cancelled = The user cancelled the work.
run-lost-database = This node lost touch with the database, so it hung up on the model.
run-instructions-refused = { $cause } It refuses the agent's instructions alone: change AGENTS.md or the role, then go on.
run-message-refused = { $cause } The message is left out; send it again in other words.
run-over-context = The request needs about { $tokens } tokens, and max_context is { $limit }.
run-conversation-refused = The model's provider refuses this conversation as it is.
run-bad-summary = The model's summary was empty or cut off.
run-cannot-shorten = { $cause } What must be kept word for word does not fit: raise max_context, or use a larger model.
run-may-not-shorten = { $cause } Set context_mode to summarize or trim, or start a new session.
run-no-lead = No lead can be used until its file is fixed: { $cause }.
run-changes-unreadable = Its changes cannot be read. { $cause }
run-panicked = It panicked: { $cause }
run-outage =
    { $error }
    The work waits up to { $minutes } min for the model, and goes on by itself when that is back. You can cancel it.
run-withdrawn =
    { $error }
    The part that was refused is left out of the conversation from now on.
run-no-summary = The conversation must be shortened, but the model wrote no whole summary of it, so nothing was changed. Try again, choose another model, or set context_mode to trim.
