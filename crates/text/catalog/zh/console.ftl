### The web console. Its source names these without `console-`.

console-loading = 加载中…
console-load-failed = 加载失败
console-try-again = 重试
console-unreachable = 服务器没有响应。请检查网络，并确认 depute 正在运行。
console-reconnecting = 正在重新连接…
console-cancel = 取消
console-close = 关闭
console-show-all = 显示全部
console-show-earlier = 显示更早的内容

## Signing in

console-sign-in-title = 登录 depute
console-sign-in-help = 请粘贴管理员给你的令牌。在自己的电脑上，可运行“depute console”并打开它显示的地址。
console-token = 令牌
console-token-refused = 服务器不认识这个令牌。请核对，或申请新的令牌。
console-sign-in = 登录
console-sign-out = 退出登录

## Sessions

console-skip-menu = 跳过菜单
console-menu = 菜单
console-views = 会话视图
console-sessions = 会话
console-new-session = 新会话
console-no-sessions = 还没有会话。发送消息即可开始。
console-session-missing = 该会话不存在或已被删除
console-delete-session = 删除会话
console-delete-help = 对话和未合并的工作将被永久删除，已合并的文件会保留。
console-delete = 删除
console-set-aside = 该会话因多次崩溃而被搁置。发送消息或点击“停止”可重新接管。
console-choose-model = 选择模型
console-tab-conversation = 对话
console-tab-goals = 目标
console-tab-timeline = 时间线
console-tab-review = 验收
console-tab-changes = 改动

## The conversation

console-welcome = 想做点什么？
console-welcome-help = 主代理会把工作分给子代理，验收结果后再合并。
console-message = 消息
console-message-hint = 给主代理发消息…
console-send = 发送
console-stop = 停止
console-stopped = 已停止。目标和未合并的工作都已保留，发送消息即可继续。
console-attach = 添加附件
console-uploading = 上传中…
console-remove-file = 移除 { $name }
console-download-file = 下载 { $name }
console-file-too-large = { $name } 超过了 { $mib } MiB 的上限，请换一个小一些的文件。
console-other-folder = 该会话的工作目录是 { $folder }。如需上传或下载文件，请在那里打开控制台。
console-approval-asked = 主代理请求在 { $folder } 中、沙箱之外，以你的全部权限运行这条命令。
console-allow = 允许
console-decline = 拒绝
console-tool-calls = { $count } 次工具调用
console-result = 结果
console-retrying = 模型调用失败，{ $delay } 后重试
console-outage = 工作最多等待模型 { $minutes } 分钟，恢复后会自动继续。
console-withdrawn = 被拒绝的那部分内容此后不再发给模型。
console-compacted = 较早的消息已压缩，以适应模型的上下文。
console-sub-agents-working = { $count } 个子代理正在工作
console-goal-awaits = “{ $name }”等待你验收。
console-goal-conflicts = “{ $name }”无法合并。
console-goal-rechecked = 正在重新检查“{ $name }”
console-goal-accepted = 已接受“{ $name }”
console-goal-dropped = 已放弃“{ $name }”

## States of runs and goals

console-state-queued = 排队中
console-state-working = 进行中
console-state-completed = 已完成
console-state-conflict = 有冲突
console-state-empty = 无回答
console-state-truncated = 输出被截断
console-state-step_limit = 步数用尽
console-state-stuck = 陷入循环
console-state-failed = 失败
console-state-cancelled = 已取消
console-state-superseded = 已被取代
console-state-out_of_budget = 预算用尽
console-state-unowned = 未委派
console-state-in_review = 待验收
console-state-awaiting_user = 等你验收
console-state-accepted = 已接受
console-state-dropped = 已放弃

## Goals

console-no-goals = 还没有目标
console-no-goals-help = 提出可以在后台进行的工作，主代理会为每一部分建立目标。
console-revision = 第 { $revision } 版
console-revised-to = 修订为第 { $revision } 版
console-intent = 意图
console-done-when = 完成标准
console-scope = 范围
console-context = 背景
console-sub-agent = 子代理
console-brief = 任务说明
console-task = 任务
console-constraints = 约束
console-criteria = 验收标准
console-history = 历史
console-step-set = 已建立
console-step-delegated = 已委派
console-step-resumed = 已继续
console-step-sent-back = 已退回
console-step-steered = 已补充指示
console-step-finished = 工作结束
console-step-recommended = 主代理建议接受
console-step-recheck-passed = 在当前文件上检查通过
console-step-recheck-failed = 在当前文件上检查未通过
console-step-conflict = 合并冲突
console-step-reopened = 已撤销，目标重新打开
console-step-accepted = 已接受
console-step-dropped = 已放弃

## Review

console-see-changes = 查看改动
console-nothing-to-review = 没有待验收的工作
console-nothing-to-review-help = 提出后台工作后，改动会出现在这里。可在设置中选择由你还是主代理验收。
console-accept = 接受
console-ask-send-back-verb = 退回
console-ask-send-back-explanation = 同一个子代理会在现有工作的基础上继续。
console-ask-send-back-label = 需要改什么？
console-ask-steer-verb = 补充指示
console-ask-steer-explanation = 子代理会在下一步之前读到这段话。
console-ask-steer-label = 要告诉它什么？
console-ask-drop-verb = 放弃
console-ask-drop-explanation = 目标将被关闭，未合并的工作会被永久丢弃。
console-stale-run = 这份改动已过期：你打开它之后，子代理又接到了新的工作。
console-stale-revision = 目标已修订为第 { $revision } 版，基于旧版本的工作不会合并。请让主代理重新委派。
console-show-latest = 查看最新
console-conflict-help = 子代理工作期间这些文件发生了变化，因此没有合并任何内容。可以退回，让它基于当前文件重做，或者放弃。
console-no-diff-unowned = 还没有子代理负责这个目标。可以让主代理委派，或者放弃。
console-no-diff-working = 子代理完成后会显示改动。在此之前可以补充指示。
console-no-diff-accepted = 改动已合并到你的工作区。
console-no-diff-dropped = 这项工作已丢弃，你的文件没有变化。
console-unfinished = 工作可能不完整。
console-check = 检查
console-check-passed = 检查通过
console-check-failed = 检查未通过
console-check-not-run = 尚未在这些文件上运行。
console-rechecking = 重新检查中
console-rechecking-help = 其他文件有改动，因此正在合并后的结果上重新运行检查。通过后即会合并。
console-reopened-help = 它的合并已被撤销。可以在“改动”中重做，让主代理重新委派，或者放弃。
console-no-check = 未设置检查。
console-report = 子代理的汇报
console-changes = 改动
console-files = { $count } 个文件
console-jump-to-file = 跳转到文件
console-no-changes = 没有文件改动
console-no-changes-help = 请根据子代理的汇报来判断。
console-file-added = 新增
console-file-modified = 修改
console-file-deleted = 删除
console-overwritten = 覆盖
console-ignored-files = 被忽略的文件
console-ignored-sum = 新增 { $added }，覆盖 { $overwritten }，删除 { $deleted }，{ $size }
console-more = 另有 { $count } 个
console-path-and-reason = { $path }：{ $reason }
console-left-out = 未包含
console-merged-without = 工作已合并，但未包含这些
console-lead-left-out = 主代理的改动未包含

## Changes

console-all-changes = 全部改动
console-nothing-changed = 还没有改动
console-nothing-changed-help = 每次合并，以及主代理每一轮对文件的修改，都会显示在这里，并且可以撤销。
console-leads-change = 主代理自己的修改
console-change-under-way = 主代理这一轮结束后才会列出文件。
console-diff-gone = 它的差异已不再保留。
console-undone = 已撤销
console-reversal-undo-verb = 撤销
console-reversal-undo-explanation = 将撤销以下改动，之后所做的修改会保留。
console-reversal-redo-verb = 重做
console-reversal-redo-explanation = 将重新应用以下改动，之后所做的修改会保留。

## The timeline

console-no-timeline = 还没有运行记录
console-no-timeline-help = 发送消息后，每个代理都会在这里显示为一行。
console-lead = 主代理
console-agent = 代理
console-background = 后台
console-slowest = 最慢
console-slowest-help = 上级代理等它等得最久。
console-working-time = 工作时长
console-sub-agents = 子代理
console-most-at-once = 最大并行数
console-tokens = Token
console-tokens-in = 输入 Token
console-tokens-out = 输出 Token
console-cost = 费用
console-model-calls = 模型调用
console-zoom-in = 放大
console-zoom-out = 缩小
console-transcript = 对话记录
console-open-transcript = 查看对话记录
console-activity-run = 进行中
console-activity-model = 模型生成
console-activity-tool = 工具执行
console-activity-permit = 等待调用许可
console-activity-backoff = 退避等待
console-activity-slot = 排队
console-activity-children = 等待子代理

## Settings

console-settings = 设置
console-settings-help = 修改立即生效，对进行中的工作同样适用。
console-category-concurrency = 并发
console-category-model = 模型
console-category-general = 通用
console-limit-help = 0 表示不限，留空则使用默认值。
console-context-help = 单位是 token。0 表示模型的上限，留空则使用默认值。
console-ceiling-help = 管理员允许的上限是 { $most }。
console-automatic = 自动
console-saved = 已保存
console-theme = 此浏览器的主题
console-theme-system = 跟随系统
console-theme-light = 浅色
console-theme-dark = 深色
console-personal-model = 个人模型
console-personal-help = 设置后，你的所有调用都会使用它。密钥会加密保存，且不再显示。
console-personal-in-use = 你的调用正在使用 { $model }。
console-model-id = 服务商和模型
console-base-url = 接口地址（可选）
console-api-key = API 密钥
console-use-personal = 使用此模型
console-use-shared = 改回公共模型

## Usage

console-usage = 用量
console-usage-help = 累计值从服务器启动时算起。控制台可见时，图表每秒采样一次。
console-shared-model = 公共模型
console-sessions-at-work = 进行中的会话
console-sub-agents-at-work = 工作中的子代理
console-sub-agents-queued = 排队的子代理
console-learned-limit = 探测到的服务商上限
console-allowance = 今日 Token
console-in-flight = 进行中
console-waiting = 等待中
console-mean-wait = 平均等待
console-rejections = 被拒绝（429）
console-limit = 上限
console-tokens-per-second = 每秒 Token
console-minutes-ago = { $minutes } 分钟前
console-now = 现在
