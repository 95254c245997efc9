### The web console. Its source names these without `console-`.

console-loading = Loading…
console-load-failed = This could not be loaded
console-try-again = Try again
console-unreachable = The server does not answer. Check your connection, and that depute is running.
console-reconnecting = Reconnecting…
console-cancel = Cancel
console-close = Close
console-show-all = Show all
console-show-earlier = Show earlier

## Signing in

console-sign-in-title = Sign in to depute
console-sign-in-help = Paste the token from this server's operator. On your own machine, run “depute console” and open the address that it prints.
console-token = Token
console-token-refused = The server does not know that token. Check it, or ask for a new one.
console-sign-in = Sign in
console-sign-out = Sign out

## Sessions

console-skip-menu = Skip the menu
console-menu = Menu
console-views = Views of the session
console-sessions = Sessions
console-new-session = New session
console-no-sessions = None yet. Send a message to start one.
console-session-missing = This session does not exist, or was deleted
console-delete-session = Delete session
console-delete-help = Its conversation and unmerged work are removed for good. Merged files stay.
console-delete = Delete
console-set-aside = This session was set aside after repeated crashes. Send a message or press Stop to take it up again.
console-choose-model = Choose a model
console-tab-conversation = Conversation
console-tab-goals = Goals
console-tab-timeline = Timeline
console-tab-review = Review
console-tab-changes = Changes

## The conversation

console-welcome = What would you like done?
console-welcome-help = The lead splits the work among sub-agents, reviews what comes back, and merges it.
console-message = Message
console-message-hint = Write to the lead…
console-send = Send
console-stop = Stop
console-stopped = Stopped. Goals and unmerged work are kept; send a message to go on.
console-attach = Attach files
console-uploading = Uploading…
console-remove-file = Remove { $name }
console-download-file = Download { $name }
console-file-too-large = { $name } is over the limit of { $mib } MiB. Attach a smaller file.
console-other-folder = This session works in { $folder }. Open the console there to attach or download files.
console-approval-asked = The lead asks to run this in { $folder }, outside the sandbox and with all your rights.
console-allow = Allow
console-decline = Decline
console-tool-calls = { $count } tool calls
console-result = Result
console-retrying = The model call failed, and is tried again after { $delay }
console-outage = The work waits up to { $minutes } min for the model, and goes on when that is back.
console-withdrawn = The part that was refused is left out of the conversation from now on.
console-compacted = Older messages were shortened to fit the model's context.
console-sub-agents-working =
    { $count ->
        [one] { $count } sub-agent at work
       *[other] { $count } sub-agents at work
    }
console-goal-awaits = “{ $name }” is ready for your review.
console-goal-conflicts = “{ $name }” could not be merged.
console-goal-rechecked = Checking “{ $name }” again
console-goal-accepted = Accepted “{ $name }”
console-goal-dropped = Dropped “{ $name }”

## States of runs and goals

console-state-queued = Queued
console-state-working = Working
console-state-completed = Completed
console-state-conflict = Conflict
console-state-empty = No answer
console-state-truncated = Cut off
console-state-step_limit = Out of steps
console-state-stuck = Stuck
console-state-failed = Failed
console-state-cancelled = Cancelled
console-state-superseded = Superseded
console-state-out_of_budget = Out of budget
console-state-unowned = Not delegated
console-state-in_review = In review
console-state-awaiting_user = Waiting for you
console-state-accepted = Accepted
console-state-dropped = Dropped

## Goals

console-no-goals = No goals yet
console-no-goals-help = Ask for work that can go on in the background, and the lead records a goal for each part.
console-revision = Revision { $revision }
console-revised-to = Revised to revision { $revision }
console-intent = Intent
console-done-when = Done when
console-scope = Scope
console-context = Context
console-sub-agent = Sub-agent
console-brief = Brief
console-task = Task
console-constraints = Constraints
console-criteria = Acceptance criteria
console-history = History
console-step-set = Recorded
console-step-delegated = Delegated
console-step-resumed = Resumed
console-step-sent-back = Sent back
console-step-steered = Steered
console-step-finished = Work ended
console-step-recommended = The lead would accept it
console-step-recheck-passed = Check passed on today's files
console-step-recheck-failed = Check failed on today's files
console-step-conflict = Merge conflict
console-step-reopened = Undone, and open again
console-step-accepted = Accepted
console-step-dropped = Dropped

## Review

console-see-changes = Review changes
console-nothing-to-review = Nothing to review
console-nothing-to-review-help = Ask for background work, and its changes appear here. Settings says whether you or the lead accepts them.
console-accept = Accept
console-ask-send-back-verb = Send back
console-ask-send-back-explanation = The same sub-agent goes on from its present work.
console-ask-send-back-label = What should change?
console-ask-steer-verb = Steer
console-ask-steer-explanation = The sub-agent reads this before its next step.
console-ask-steer-label = What should it know?
console-ask-drop-verb = Drop
console-ask-drop-explanation = The goal is closed, and its unmerged work is discarded for good.
console-stale-run = This diff is out of date: the sub-agent was given more work after you opened it.
console-stale-revision = The goal is now at revision { $revision }, and work on an earlier revision never merges. Ask the lead to delegate it again.
console-show-latest = Show the latest
console-conflict-help = Nothing was merged, because these files changed while the sub-agent worked. Send the work back to have it redone on today's files, or drop it.
console-no-diff-unowned = No sub-agent has this goal. Ask the lead to delegate it, or drop it.
console-no-diff-working = The diff appears when the sub-agent finishes. Until then you can steer it.
console-no-diff-accepted = The work is merged into your workspace.
console-no-diff-dropped = The work was discarded, and your files are as they were.
console-unfinished = The work may be incomplete.
console-check = Check
console-check-passed = Check passed
console-check-failed = Check failed
console-check-not-run = It has not run on these files.
console-rechecking = Checking again
console-rechecking-help = Other files have changed, so the check runs again on the merged result. If it passes, the work lands.
console-reopened-help = Its merge was undone. Redo that under Changes, ask the lead to delegate it again, or drop it.
console-no-check = None was set.
console-report = The sub-agent says
console-changes = Changes
console-files =
    { $count ->
        [one] { $count } file
       *[other] { $count } files
    }
console-jump-to-file = Go to a file
console-no-changes = No files changed
console-no-changes-help = Judge the work by what the sub-agent says.
console-file-added = added
console-file-modified = modified
console-file-deleted = deleted
console-overwritten = overwritten
console-ignored-files = Ignored files
console-ignored-sum = { $added } added, { $overwritten } overwritten, { $deleted } deleted, { $size }
console-more = { $count } more
console-path-and-reason = { $path }: { $reason }
console-left-out = Left out
console-merged-without = The work was merged without these
console-lead-left-out = Left out of the lead's change

## Changes

console-all-changes = All changes
console-nothing-changed = Nothing has changed yet
console-nothing-changed-help = Each merge appears here, and each turn in which the lead changes files. You can undo them.
console-leads-change = The lead's own edits
console-change-under-way = Its files are listed once the lead's turn ends.
console-diff-gone = Its diff is no longer kept.
console-undone = Undone
console-reversal-undo-verb = Undo
console-reversal-undo-explanation = These changes are taken back. Edits made since are kept.
console-reversal-redo-verb = Redo
console-reversal-redo-explanation = These changes are made again. Edits made since are kept.

## The timeline

console-no-timeline = Nothing has run yet
console-no-timeline-help = Send a message, and each agent gets a lane here.
console-lead = Lead
console-agent = Agent
console-background = background
console-slowest = slowest
console-slowest-help = Its parent waited longest for this one.
console-working-time = Working time
console-sub-agents = Sub-agents
console-most-at-once = Most at once
console-tokens = Tokens
console-tokens-in = Tokens in
console-tokens-out = Tokens out
console-cost = Cost
console-model-calls = Model calls
console-zoom-in = Zoom in
console-zoom-out = Zoom out
console-transcript = Transcript
console-open-transcript = Open the transcript
console-activity-run = Working
console-activity-model = In the model
console-activity-tool = In tools
console-activity-permit = Waiting for a permit
console-activity-backoff = In backoff
console-activity-slot = Queued
console-activity-children = Waiting for sub-agents

## Settings

console-settings = Settings
console-settings-help = A change applies at once, also to work under way.
console-category-concurrency = Concurrency
console-category-model = Model
console-category-general = General
console-limit-help = 0 is no limit. Empty is the default.
console-context-help = In tokens. Empty is the default, and 0 the model's size.
console-ceiling-help = The operator allows { $most } at most.
console-automatic = Automatic
console-saved = Saved
console-theme = Theme in this browser
console-theme-system = As the system
console-theme-light = Light
console-theme-dark = Dark
console-personal-model = Personal model
console-personal-help = While it is set, all your calls use it. The key is stored encrypted, and never shown again.
console-personal-in-use = Your calls use { $model }.
console-model-id = Provider and model
console-base-url = Base URL (optional)
console-api-key = API key
console-use-personal = Use this model
console-use-shared = Go back to the shared model

## Usage

console-usage = Usage
console-usage-help = Totals count from when the server started. The plots are sampled each second while the console is in view.
console-shared-model = Shared model
console-sessions-at-work = Sessions at work
console-sub-agents-at-work = Sub-agents at work
console-sub-agents-queued = Sub-agents queued
console-learned-limit = Provider's learned limit
console-allowance = Today's tokens
console-in-flight = In flight
console-waiting = Waiting
console-mean-wait = Mean wait
console-rejections = Rejected (429)
console-limit = Limit
console-tokens-per-second = Tokens a second
console-minutes-ago = { $minutes } minutes ago
console-now = Now
