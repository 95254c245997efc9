### What can be wrong in a role file.

role-no-front-matter = 文件必须以两行 --- 之间的 front matter 开头
role-bad-name = name 必须是 1 到 64 个字符的一行文字
role-part-of-tool = “{ $entry }”只授予工具的一部分，这无法强制执行
role-unknown-tool = “{ $entry }”不是工具
role-tool-left-out = { $fault }，因此该角色不会得到它
role-name-taken = 名称 { $name } 已被 { $file } 使用，请给其中一个改名
role-broken = 角色 { $name } 修正之前无法使用：{ $problem }。
role-unknown = 没有角色“{ $name }”。可选：{ $roles }。
role-unknown-key = 键“{ $key }”在这里没有作用
role-misspelt-key = “{ $key }”不是有效的键，但可能是想限制工具。请用 tools、disallowedTools、permissionMode 或 lead
role-unknown-skill = 没有技能“{ $name }”，因此该角色不会得到它
