### The command line and its chat.

terminal-stale-paste = That paste is from an earlier chat; paste it again.
