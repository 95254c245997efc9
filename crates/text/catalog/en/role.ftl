### What can be wrong in a role file.

role-problem = { $file }:{ $line }: { $message }
role-no-front-matter = it must start with front matter between --- lines
role-front-matter-not-closed = the front matter has no closing --- line
role-bad-yaml = the front matter is not valid YAML ({ $cause })
role-bad-name = name must be one line of 1 to 64 characters
role-unknown-key = "{ $key }" is not a key; use name, description, tools, disallowedTools, model, lead or cache
role-part-of-tool = "{ $entry }" grants part of a tool, which cannot be enforced
role-unknown-tool = "{ $entry }" is not a tool
role-tool-left-out = { $fault }, so the role goes without it
role-expects-text = { $key } must be text
role-expects-flag = { $key } must be true or false
role-expects-list = { $key } must be a list of names
role-name-taken = the name { $name } is taken by { $file }; rename one of them
role-broken = The role { $name } cannot be used until it is fixed: { $problem }.
role-unknown = There is no role "{ $name }". Choose from: { $roles }.
role-folder-outside = it is a link that leads out of the workspace; copy the roles in
role-too-many-files = only the first { $count } of its files are read
