### What can be wrong in a role file.

role-no-front-matter = it must start with front matter between --- lines
role-bad-name = name must be one line of 1 to 64 characters
role-part-of-tool = "{ $entry }" grants part of a tool, which cannot be enforced
role-unknown-tool = "{ $entry }" is not a tool
role-tool-left-out = { $fault }, so the role goes without it
role-name-taken = the name { $name } is taken by { $file }; rename one of them
role-broken = The role { $name } cannot be used until it is fixed: { $problem }.
role-unknown = There is no role "{ $name }". Choose from: { $roles }.
role-unknown-key = the key "{ $key }" means nothing here
role-misspelt-key = "{ $key }" is not a key, but may be meant to limit tools; use tools, disallowedTools, permissionMode or lead
role-unknown-skill = there is no skill "{ $name }", so the role goes without it
