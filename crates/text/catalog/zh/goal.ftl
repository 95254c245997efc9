### Goals, and the review of their work.

goal-unknown-none-open = 没有目标“{ $goal }”，目前没有未完成的目标。
goal-unknown = 没有目标“{ $goal }”。未完成的目标：{ $open }。
goal-nobody-working = 没有子代理在处理这个目标。可以退回它的结果，或让主代理委派。
goal-too-many-steers = { $agent } 已有 { $count } 条未读消息，达到了上限。
goal-steered = 已送达，{ $agent } 会在下一步之前读到。
goal-dropped = 已放弃 { $goal }，并丢弃其改动。
goal-needs-reason = 退回需要写明原因：要改什么。
goal-sent-back = 已退回，{ $agent } 会在后台继续。
goal-revision-not-delegated = 目标的第 { $revision } 版还没有委派出去，基于旧版本的工作不会合并。请让主代理委派，或者放弃。
goal-still-working = { $agent } 还在处理这个目标，请等待结果。
goal-stale-run = { $seen } 不是这个目标的最新工作，请查看 { $run } 的改动。
goal-needs-run = 验收时必须指明你看过其改动的 run_id。
goal-not-started = 没有启动。{ $reason }
goal-sub-agent-limit = 已达到一次请求最多 { $limit } 个子代理的上限。
goal-agent-busy = { $agent } 还在工作。
goal-words-too-long = 发给子代理的内容最多 { $bytes } 字节，请精简。
goal-not-delegated = 目标的当前版本还没有委派出去。
goal-diff-not-ready = { $agent } 还在处理这个目标，请等它完成后再看。
goal-being-rechecked = 这项工作正在重新检查，请等检查结束后再看。
goal-accepted-unchanged = 已验收，目标已关闭。没有改动任何文件。
goal-accepted =
    已验收，目标已关闭。已合并：
    { $files }
goal-check-stopped = 检查结束前已停止，因此没有合并。
goal-stays-open = 目标保持打开，工作已保留。
goal-state-unowned = 未委派
goal-state-working = 进行中
goal-state-in-review = 待验收
goal-state-awaiting-user = 等你验收
goal-state-conflict = 有冲突
goal-state-accepted = 已验收
goal-state-dropped = 已放弃
