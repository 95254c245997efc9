### Feishu's messages and cards.

feishu-saved = Saved.
feishu-stopping = Stopping. Goals and unmerged changes are kept.
feishu-deleted = Deleted.
feishu-sandbox-reset = The sandbox is reset.
feishu-owner-only = Only the group's owner can change its settings.
feishu-work-failed =
    The work failed. { $cause }
    /resume tries again.
