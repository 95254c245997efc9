### Users and their accounts.

user-bad-name = 用户名最多 { $most } 个字符，可以包含字母、数字和 -_.@，且以字母或数字开头。
user-workspace-not-utf8 = 工作区的路径必须是 UTF-8。
user-workspace-overlaps = { $path } 与 { $other } 的工作区重叠，请换一个文件夹。
user-bad-workspace = 无法把 { $path } 用作工作区：{ $cause }。
user-workspace-overlaps-data = { $path } 与 depute 自己的数据重叠，请换一个文件夹。
user-taken = 用户 { $name } 已存在，请换一个名字。
user-unknown = 没有用户“{ $name }”。可用 `depute user list` 查看。
    .member = 没有用户“{ $name }”。请联系管理员。
