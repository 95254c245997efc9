### What can be wrong in the files of instructions, skills, commands and roles.

project-problem = { $file }:{ $line }: { $message }
project-front-matter-open = front matter 缺少结尾的 --- 行
project-bad-yaml = front matter 不是有效的 YAML（{ $cause }）
project-key-not-text = { $key } 必须是文字
project-key-not-flag = { $key } 必须是 true 或 false
project-key-not-list = { $key } 必须是名称的列表
project-not-a-file = 它不是文件
project-link-leads-out = 它是指向项目之外的链接，请把文件复制进来
project-too-many-files = 只读取前 { $folders } 个文件夹中的前 { $files } 个文件
project-passed-over = 未使用，因为 { $other } 优先
project-instructions-cut = 代理开始时只能得到其中的 { $bytes } 字节。请缩短它，或把部分内容移到子文件夹或技能中
project-too-many-imports = 未读取，因为指令最多 { $files } 个文件，导入最多 { $depth } 层
project-import-missing = 未导入 @{ $mention }，因为没有这个文件
project-import-outside = 未导入 @{ $mention }，因为代理无权读取它。可用 --add-dir 或 sandbox.readable 允许其所在文件夹
project-bad-pattern = paths 中有无效的模式（{ $cause }）
project-skill-no-description = 技能的 front matter 中必须有 description
project-command-too-large = 它超过了 { $bytes } 字节或 { $lines } 条命令的上限
project-command-unusable = 无法使用 /{ $name }：{ $cause }
project-command-empty = 它没有正文
