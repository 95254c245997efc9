### Merges, diffs, undo and redo.

change-reason-other-branch = another branch was checked out while the command ran
change-reason-disk-full = the disk is full
change-reason-moved-on = it changed while it was being merged
change-reason-interrupted = its merge was interrupted, and may have landed; merge it again
change-reason-content-gone = its content is no longer available
change-reason-protected = it is protected
change-reason-overwritten-unread = it changed during the work, and a command then changed it without reading it first
change-reason-both-created = both sides created it, differently
change-reason-deleted-and-changed = one side deleted it and the other changed it
change-reason-both-changed-kind = both sides changed its mode, its kind or where it links to
change-reason-different-kinds = the two sides made different kinds of thing here
change-reason-file-and-folder = one side made it a file and the other has a folder with files in it
change-reason-not-text = both sides changed it, and it is binary or too long to merge
change-reason-encodings = both sides changed it, and they have it in different encodings
change-reason-too-much = both sides changed it, and too much of it to merge
change-reason-same-lines = both sides changed the same lines
change-reason-not-replaced = it could not be replaced: { $cause }
change-reason-original-too-large = its original was too large to keep
change-reason-edited-since = it changed after the command was interrupted, so it stays as it is
change-originals-gone = That change cannot be reversed: its originals are no longer kept.
change-never-landed = That change cannot be reversed: it never reached the workspace.
change-reason-changed-since = it has changed since, so it stays as it is
change-reason-original-gone = its original is no longer kept
change-reason-not-redone = it conflicted, and the change was not redone
change-reason-other-side-stays = both sides changed it, and the other side's stays
change-reason-gits-own = it is git's own, so it was removed
change-reason-too-large-to-undo = it replaces more than undo could bring back
change-reason-removes-protected = it would remove a git repository or a protected file
change-reason-moved-away = it was moved to { $to }, which does not land
change-lead-at-work = The lead is still at work on its changes. Wait for it or cancel it; if it was interrupted, resume it.
change-unknown = This session has no change "{ $id }".
change-none-to-undo = This session has no change to undo.
change-none-to-redo = This session has no change to redo.
change-already-undone = That change is undone already.
change-not-undone = That change has not been undone.
change-goal-closed-again = The goal { $goal } is closed again.
change-goal-open-again = The goal { $goal } is open again.
change-name-goal = the merge of the goal { $goal }
change-name-lead = what the lead changed in one turn
change-name-merge = the merge of "{ $title }"
change-no-file-changed = No file had to change.
change-undone =
    Undid { $name }:
    { $details }
change-redone =
    Redid { $name }:
    { $details }
change-kind-added = added
change-kind-modified = modified
change-kind-deleted = deleted
change-line-file = - { $change } { $path } (+{ $added } -{ $removed })
change-line-ignored-file = - { $change } { $path } (ignored)
change-line-ignored-folder = - { $path } (ignored: { $added } added, { $modified } modified, { $deleted } deleted, { $bytes } bytes)
change-line-conflict = - { $path }: { $reason }
change-line-more = - and { $count } more
change-left-out =
    Left out:
    { $files }
change-left-out-kept = Its own versions are kept, and an agent can read them at kept:{ $agent }/PATH.
change-disk-full = Nothing was changed, because the disk is full. The work is kept: make room, and try again.
change-stale-check =
    Nothing was merged. Other files have changed since the check passed, so it was run again on the merged result.
    The check `{ $command }` did NOT pass:
    { $output }
    { $next }
change-detached-head = a detached HEAD
change-undo-on-other-branch = Nothing was changed: that was done on { $from }, and the workspace is now on { $to }. Switch back first.
change-merge-on-other-branch = Nothing was merged: this work began on { $from }, and the workspace is now on { $to }. To merge it there, try again. Otherwise the workspace must be switched back first.
change-not-as-shown = The work is no longer the diff that was shown, so nothing was merged. Send it back.
change-cannot-finish = A merge cannot finish yet. { $cause }
change-not-merged = Nothing was merged. { $cause }
change-cure-send-back = The goal stays open and the work is kept. Send it back to have it redone on today's files, or drop it.
change-cure-reverse = Reverse those edits first. If they are among the session's changes, undo those.
change-conflicts =
    Nothing was changed, because of conflicts:
    { $files }
    { $cure }
change-stage-gone = The work's stage is gone.
change-reason-both-changed = both sides changed it
change-under-way = under way
change-is-undone = undone
change-listed-later = Its files are listed once the lead's turn ends.
change-diff-gone = Its diff is no longer kept.
change-heading-ignored = Ignored files:
change-heading-left-out = Left out:
change-empty-folder = empty folder
change-kind-overwritten = overwritten
change-file-count = files changed: { $count }
change-file-count-with-ignored = files changed: { $count }, ignored: { $ignored }
change-path-and-reason = { $path }: { $reason }
change-ignored-sum = { $path } ({ $added } added, { $modified } overwritten, { $deleted } deleted, { $size })
change-heading-merged-without = The work was merged without these:
change-heading-lead-left-out = Left out of the lead's change:
