### Feishu's messages and cards.

feishu-saved = 已保存。
feishu-stopping = 正在停止。目标和未合并的改动都会保留。
feishu-deleted = 已删除。
feishu-sandbox-reset = 沙箱已重置。
feishu-owner-only = 只有群主可以修改群的设置。
feishu-work-failed =
    工作失败。{ $cause }
    发送 /resume 可重试。
