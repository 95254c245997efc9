### What can be wrong in a role file.

role-problem = { $file }:{ $line }: { $message }
role-no-front-matter = 文件必须以两行 --- 之间的 front matter 开头
role-front-matter-not-closed = front matter 缺少结尾的 --- 行
role-bad-yaml = front matter 不是有效的 YAML（{ $cause }）
role-bad-name = name 必须是 1 到 64 个字符的一行文字
role-unknown-key = “{ $key }”不是有效的键。可用：name、description、tools、disallowedTools、model、lead、cache
role-part-of-tool = “{ $entry }”只授予工具的一部分，这无法强制执行
role-unknown-tool = “{ $entry }”不是工具
role-tool-left-out = { $fault }，因此该角色不会得到它
role-expects-text = { $key } 必须是文字
role-expects-flag = { $key } 必须是 true 或 false
role-expects-list = { $key } 必须是名称的列表
role-name-taken = 名称 { $name } 已被 { $file } 使用，请给其中一个改名
role-broken = 角色 { $name } 修正之前无法使用：{ $problem }。
role-unknown = 没有角色“{ $name }”。可选：{ $roles }。
role-folder-outside = 它是指向工作区之外的链接，请把角色文件复制进来
role-too-many-files = 只读取其中前 { $count } 个文件
