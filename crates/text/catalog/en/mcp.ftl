### Why an MCP server is not in use.

mcp-not-trusted = { $file } names it, and you have not trusted it as it is now; run: depute mcp trust
mcp-own-variable = { $name } is depute's own, and no server gets it; use another variable.
mcp-needs-variable = It needs the variable { $name }; set it.
mcp-shared-memory = Its { $variable } is one file for all users; remove that line, or say so with shared = true.
mcp-starting = It is still starting.
mcp-no-listing = It does not list its tools: { $cause }.
mcp-interrupted = Its start was interrupted.
mcp-folder-not-writable = Cannot write in its folder: { $cause }.
mcp-too-slow = It did not start in { $seconds } s; if it needs longer, raise its startup_timeout_s.
mcp-cannot-run = Cannot run { $program }: { $cause }.
mcp-did-not-start = It did not start ({ $cause }).
mcp-did-not-start-with-output = It did not start ({ $cause }). { $output }
mcp-old-transport = The old sse transport is not supported; use the server's streamable HTTP address.
mcp-bad-header = Its header { $name } is not valid.
mcp-cannot-connect = Cannot connect: { $cause }.
mcp-needs-command-or-url = It needs either a command or a url.
