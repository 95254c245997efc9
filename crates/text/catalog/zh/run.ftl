### Where a run stands, and why it ended.

run-stopped-after-failure = { $reason }它刚刚失败了：{ $cause }
run-status-queued = 排队中
run-status-working = 进行中
run-status-completed = 已完成
run-status-conflict = 有冲突
run-status-empty = 无回答
run-status-truncated = 输出被截断
run-status-step-limit = 步数用尽
run-status-stuck = 陷入循环
run-status-failed = 失败
run-status-cancelled = 已取消
run-status-superseded = 已被取代
run-status-out-of-budget = 预算用尽
run-calls-spent = 自你上一条消息以来，{ $limit } 次模型调用的预算已用尽，全部工作已停止。目标和未合并的改动都已保留：再发一条消息即可继续，或在 config.toml 中调高 `budget.calls`。
    .member = 自你上一条消息以来，{ $limit } 次模型调用的预算已用尽，全部工作已停止。目标和未合并的改动都已保留：再发一条消息即可继续，或请管理员调高预算。
run-tokens-spent = 自你上一条消息以来，{ $limit } 个 token 的预算已用尽，全部工作已停止。目标和未合并的改动都已保留：再发一条消息即可继续，或在 config.toml 中调高 `budget.tokens`。
    .member = 自你上一条消息以来，{ $limit } 个 token 的预算已用尽，全部工作已停止。目标和未合并的改动都已保留：再发一条消息即可继续，或请管理员调高预算。
run-step-limit = 这次运行达到了 { $limit } 次模型调用的上限。
run-stuck = 模型反复发起失败的调用，提醒之后仍未改变。
run-truncated = 模型的回复达到输出上限，被截断了。
run-empty = 模型没有给出任何回答。
run-goal-revised = 目标已修订。
run-goal-dropped = 目标已放弃。
run-refused-image = 被拒绝的是“{ $source }”的第 { $number } 张图片
run-refused-summary = 被拒绝的是先前对话摘要的一部分
run-refused-result = 被拒绝的是“{ $source }”的结果
run-refused-message = 被拒绝的是消息“{ $source }”
run-allowance-spent = 今天在公共模型上的 { $limit } token 额度已用尽，全部工作已停止。目标和未合并的改动都已保留：请明天继续，或设置个人模型。
run-cancelled = 用户取消了工作。
run-lost-database = 这个节点与数据库失去了联系，因此中断了模型调用。
run-instructions-refused = { $cause }仅代理的指令就会被拒绝：请修改 AGENTS.md 或角色后再继续。
run-message-refused = { $cause }这条消息已从对话中移除，请换一种说法再发。
run-over-context = 请求约需 { $tokens } token，而 max_context 是 { $limit }。
run-conversation-refused = 模型服务商拒绝接受这段对话。
run-bad-summary = 模型写的摘要为空或被截断。
run-cannot-shorten = { $cause }必须原样保留的内容放不下：请调高 max_context，或换用更大的模型。
run-may-not-shorten = { $cause }请把 context_mode 设为 summarize 或 trim，或开始新会话。
run-no-lead = 修正主代理的角色文件之前，没有可用的主代理：{ $cause }。
run-changes-unreadable = 无法读取它的改动。{ $cause }
run-panicked = 发生内部错误：{ $cause }
run-outage =
    { $error }
    工作最多等待模型 { $minutes } 分钟，恢复后会自动继续。你也可以取消。
run-withdrawn =
    { $error }
    被拒绝的那部分内容此后不再发给模型。
run-no-summary = 对话需要压缩，但模型没有写出完整的摘要，因此未做任何改动。请重试、换一个模型，或把 context_mode 设为 trim。
