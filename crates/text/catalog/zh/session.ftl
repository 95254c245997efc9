### Sessions and the messages that are sent to them.

session-missing = 没有会话“{ $name }”。请查看会话列表，或发一条消息来创建它。
session-empty-message = 消息是空的。
session-nothing-interrupted = 没有被中断的工作。
session-carrying-on = 正在继续。
session-trying-again = 正在重试。
session-message-too-large = 一条消息最多 { $bytes } 字节、{ $files } 个附件，其余内容请放进文件。
session-prompt-too-large = 一条消息最多 { $bytes } 字节，请精简后再发。
session-shutting-down = 服务正在关闭，恢复后工作会继续。
session-deleted = 该会话已被删除。
session-cancelled = 工作已取消。
session-no-entry = 会话中没有第 { $position } 条记录，请从头开始读取。
session-key-reused = 这个幂等键已用于另一条消息，请使用新的键。
session-bad-key = 幂等键必须是一行，最多 { $bytes } 字节。
session-backlog = 已有 { $count } 条消息等待主代理处理，请稍后再发。
session-too-many-at-work = 你已有 { $count } 个会话在工作，请等其中一个结束。
session-folder-not-utf8 = 文件夹的路径必须是 UTF-8。
session-panicked = 处理该会话时发生内部错误，请查看日志。
    .member = 处理该会话时发生内部错误，请联系管理员查看日志。
session-journal-damaged = 会话记录在第 { $position } 条附近损坏（{ $cause }）。
session-bad-name = 会话名必须是一行，1 到 { $most } 个字符。
session-bad-cursor = 这个游标不是分页结果给出的。
session-unreadable-command = 这个版本的 depute 无法读取该命令（{ $cause }）。
session-nothing-under-way = 没有进行中的工作。
session-stopped = 已停止。目标和未合并的改动都已保留。
session-compacting = 正在压缩上下文。
session-answer-unfit = 回答不符合要求的类型（{ $cause }）。
