### Merges, diffs, undo and redo.

change-reason-other-branch = 命令运行期间切换了分支
change-reason-disk-full = 磁盘已满
change-reason-moved-on = 它在合并过程中发生了变化
change-reason-interrupted = 它的合并被中断，可能已经生效，请重新合并
change-reason-content-gone = 它的内容已无法取得
change-reason-protected = 它是受保护的文件
change-reason-overwritten-unread = 它在工作期间发生了变化，随后又被命令直接改写
change-reason-both-created = 双方都新建了它，内容不同
change-reason-deleted-and-changed = 一方删除了它，另一方修改了它
change-reason-both-changed-kind = 双方都修改了它的权限、类型或链接目标
change-reason-different-kinds = 双方在这里创建了不同类型的内容
change-reason-file-and-folder = 一方把它变成了文件，另一方则是非空的文件夹
change-reason-not-text = 双方都修改了它，而它是二进制文件或太长，无法合并
change-reason-encodings = 双方都修改了它，而且编码不同
change-reason-too-much = 双方都修改了它，改动太多，无法合并
change-reason-same-lines = 双方修改了相同的行
change-reason-not-replaced = 无法替换它：{ $cause }
change-reason-original-too-large = 原文件太大，没有保留
change-reason-edited-since = 命令中断后它又有改动，因此保持不变
change-originals-gone = 这项改动无法还原：原文件已不再保留。
change-never-landed = 这项改动无法还原：它从未写入工作区。
change-reason-changed-since = 它之后又有改动，因此保持不变
change-reason-original-gone = 原文件已不再保留
change-reason-not-redone = 它发生过冲突，而这处改动没有重做
change-reason-other-side-stays = 双方都修改了它，保留的是另一方的版本
change-reason-gits-own = 这是 git 自己的文件，已被移除
change-reason-too-large-to-undo = 它替换的内容太大，撤销时无法恢复
change-reason-removes-protected = 它会删除 git 仓库或受保护的文件
change-reason-moved-away = 它被移到了 { $to }，而那里的改动不会合并
change-lead-at-work = 主代理还在修改文件。请等待或先取消；如果它被中断了，请先恢复会话。
change-unknown = 这个会话没有改动“{ $id }”。
change-none-to-undo = 这个会话没有可撤销的改动。
change-none-to-redo = 这个会话没有可重做的改动。
change-already-undone = 这项改动已经撤销了。
change-not-undone = 这项改动没有被撤销过。
change-goal-closed-again = 目标 { $goal } 已再次关闭。
change-goal-open-again = 目标 { $goal } 已重新打开。
change-name-goal = 目标 { $goal } 的合并
change-name-lead = 主代理在一轮中所做的改动
change-name-merge = “{ $title }”的合并
change-no-file-changed = 没有文件需要改动。
change-undone =
    已撤销{ $name }：
    { $details }
change-redone =
    已重做{ $name }：
    { $details }
change-kind-added = 新增
change-kind-modified = 修改
change-kind-deleted = 删除
change-line-file = - { $change } { $path } (+{ $added } -{ $removed })
change-line-ignored-file = - { $change } { $path }（被忽略）
change-line-ignored-folder = - { $path }（被忽略：新增 { $added }，覆盖 { $modified }，删除 { $deleted }，{ $bytes } 字节）
change-line-conflict = - { $path }：{ $reason }
change-line-more = - 另有 { $count } 个
change-left-out =
    未包含：
    { $files }
change-left-out-kept = 子代理的版本已保留，代理可以在 kept:{ $agent }/PATH 读取。
change-disk-full = 磁盘已满，没有改动任何文件。工作已保留：请腾出空间后重试。
change-stale-check =
    没有合并。检查通过后其他文件又有改动，因此在合并后的结果上重新运行了检查。
    检查 `{ $command }` 未通过：
    { $output }
    { $next }
change-detached-head = 分离的 HEAD
change-undo-on-other-branch = 没有改动任何文件：这项改动是在 { $from } 上做的，而工作区现在位于 { $to }。请先切换回去。
change-merge-on-other-branch = 没有合并：这项工作开始于 { $from }，而工作区现在位于 { $to }。如果确实要合并到这里，请再试一次；否则请先切换回去。
change-not-as-shown = 改动已与你看到的不同，因此没有合并。请退回。
change-cannot-finish = 合并暂时无法完成。{ $cause }
change-not-merged = 没有合并。{ $cause }
change-cure-send-back = 目标和改动都已保留。可以退回，让它基于当前文件重做，或者放弃。
change-cure-reverse = 请先还原这些修改。如果它们属于本会话的改动，请先撤销那些改动。
change-conflicts =
    存在冲突，没有改动任何文件：
    { $files }
    { $cure }
change-stage-gone = 这项工作的暂存区已不存在。
change-reason-both-changed = 双方都修改了它
change-under-way = 进行中
change-is-undone = 已撤销
change-listed-later = 主代理这一轮结束后才会列出文件。
change-diff-gone = 它的差异已不再保留。
change-heading-ignored = 被忽略的文件：
change-heading-left-out = 未包含：
change-empty-folder = 空文件夹
change-kind-overwritten = 覆盖
change-file-count = 改动文件：{ $count }
change-file-count-with-ignored = 改动文件：{ $count }，被忽略的：{ $ignored }
change-path-and-reason = { $path }：{ $reason }
change-ignored-sum = { $path } (新增 { $added }，覆盖 { $modified }，删除 { $deleted }，{ $size })
change-heading-merged-without = 工作已合并，但未包含这些：
change-heading-lead-left-out = 主代理的改动未包含：
