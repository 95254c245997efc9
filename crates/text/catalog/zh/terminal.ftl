### The command line and its chat.

terminal-stale-paste = 这段粘贴内容来自之前的对话，请重新粘贴。
