### Sessions and the messages that are sent to them.

session-missing = There is no session "{ $name }"; list the sessions, or send a message to start it.
session-empty-message = The message is empty.
session-nothing-interrupted = Nothing was interrupted.
session-carrying-on = Carrying on.
session-trying-again = Trying again.
session-message-too-large = A message may have { $bytes } bytes and { $files } attachments; put the rest in a file.
session-prompt-too-large = A message may have { $bytes } bytes; send less.
session-shutting-down = The runtime is shutting down; the work goes on when it is back.
session-deleted = The session was deleted.
session-cancelled = The work was cancelled.
session-no-entry = The session has no entry { $position }; follow it from the start.
session-key-reused = This idempotency key was used for a different message; use a new key.
session-bad-key = An idempotency key is one line of at most { $bytes } bytes.
session-backlog = { $count } messages wait for this session's lead; let it catch up.
session-too-many-at-work = You have { $count } sessions at work; let one come to rest.
session-folder-not-utf8 = The folder's path must be UTF-8.
session-panicked = The session's owner panicked; see the log.
    .member = The server broke down on this session; ask your operator to look at the log.
session-journal-damaged = The journal is damaged near entry { $position } ({ $cause }).
session-bad-name = A session's name is one line of 1 to { $most } characters.
session-bad-cursor = The cursor is not one that a page gave.
session-unreadable-command = This version of depute cannot read the command ({ $cause }).
session-nothing-under-way = Nothing was under way.
session-stopped = Stopped. Goals and unmerged changes are kept.
session-compacting = Shortening the conversation.
session-answer-unfit = The answer does not fit the type that was asked for ({ $cause }).
