### What can be wrong in the files of instructions, skills, commands and roles.

project-problem = { $file }:{ $line }: { $message }
project-front-matter-open = the front matter has no closing --- line
project-bad-yaml = the front matter is not valid YAML ({ $cause })
project-key-not-text = { $key } must be text
project-key-not-flag = { $key } must be true or false
project-key-not-list = { $key } must be a list of names
project-not-a-file = it is not a file
project-link-leads-out = it is a link that leads out of the project; copy its files in
project-too-many-files = only the first { $files } files in its first { $folders } folders are read
project-passed-over = it is not used, because { $other } comes first
project-instructions-cut = agents get only { $bytes } bytes of it at the start; shorten it, or move parts to subfolders or skills
project-too-many-imports = it is not read, because instructions are limited to { $files } files, and imports to { $depth } levels
project-import-missing = @{ $mention } is not imported, because there is no such file
project-import-outside = @{ $mention } is not imported, because agents cannot read it; allow its folder with --add-dir or sandbox.readable
project-bad-pattern = paths has a pattern that is not valid ({ $cause })
project-skill-no-description = a skill needs a description in its front matter
project-command-too-large = it is over the limit of { $bytes } bytes or of { $lines } command lines
project-command-unusable = /{ $name } cannot be used: { $cause }
project-command-empty = it has no text
