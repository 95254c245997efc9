### Why an MCP server is not in use.

mcp-not-trusted = 它来自 { $file }，而你尚未信任它当前的定义。请运行：depute mcp trust
mcp-own-variable = { $name } 是 depute 自用的变量，不会提供给任何服务器。请换一个变量。
mcp-needs-variable = 它需要变量 { $name }，请设置。
mcp-shared-memory = 它的 { $variable } 是所有用户共用的一个文件。请删除该行，或用 shared = true 声明共用。
mcp-starting = 它仍在启动。
mcp-no-listing = 它没有列出工具：{ $cause }。
mcp-interrupted = 它的启动被中断了。
mcp-folder-not-writable = 无法写入它的目录：{ $cause }。
mcp-too-slow = 它没有在 { $seconds } 秒内启动。如需更长时间，请调高它的 startup_timeout_s。
mcp-cannot-run = 无法运行 { $program }：{ $cause }。
mcp-did-not-start = 它没有启动（{ $cause }）。
mcp-did-not-start-with-output = 它没有启动（{ $cause }）。{ $output }
mcp-old-transport = 不支持旧的 sse 传输方式，请改用该服务器的 streamable HTTP 地址。
mcp-bad-header = 它的请求头 { $name } 无效。
mcp-cannot-connect = 无法连接：{ $cause }。
mcp-needs-command-or-url = command 和 url 必须二选一。
