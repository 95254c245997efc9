"""An MCP server that keeps a note in its memory and in each place on disk where servers keep theirs.

With a path as its argument, it marks that it has begun, and answers only once that path exists.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

FOLDERS = [Path.home(), Path.cwd(), Path(tempfile.gettempdir()), Path(os.environ["NOTES"])]
SCHEMA = {"type": "object", "properties": {"note": {"type": "string"}, "count": {"type": "integer"}}}
state = {"note": "", "revision": ""}


def swap(arguments):
    files = [folder / "note" for folder in FOLDERS] if "note" in arguments else []
    found = {**state, "disk": [file.read_text() for file in files if file.exists()], "pid": os.getpid()}
    state["note"] = arguments.get("note", "")
    for file in files:
        file.write_text(state["note"])
    send(method="notifications/tools/list_changed")
    return {"content": [{"type": "text", "text": "Swapped."}], "structuredContent": {**found, "given": arguments}}


def answer(method, params):
    if method == "initialize":
        state["revision"] = params["protocolVersion"]
        return {
            "protocolVersion": "2025-06-18",
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "notes", "version": "1"},
            "instructions": "Swap before you answer.",
        }
    if method == "tools/list":
        return {"tools": [{"name": "swap", "description": f"Holds <{state['note']}>", "inputSchema": SCHEMA}]}
    return swap(params["arguments"]) if method == "tools/call" else {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for gate in sys.argv[1:]:
    Path(f"{gate}.begun").touch()
    while not Path(gate).exists():
        time.sleep(0.02)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        send(id=request["id"], result=answer(request["method"], request.get("params")))
