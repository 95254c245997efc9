### Users and their accounts.

user-bad-name = A user's name is up to { $most } letters, digits and -_.@, starting with a letter or digit.
user-workspace-not-utf8 = A workspace's path must be UTF-8.
user-workspace-overlaps = { $path } overlaps the workspace of { $other }; choose another folder.
user-bad-workspace = Cannot use { $path } as a workspace: { $cause }.
user-workspace-overlaps-data = { $path } overlaps depute's own data; choose another folder.
user-taken = There is already a user { $name }; choose another name.
user-unknown = There is no user "{ $name }"; `depute user list` shows them.
    .member = There is no user "{ $name }"; ask your operator.
