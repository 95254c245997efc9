"""A model that speaks Chat Completions on loopback, and acts on marks in the first user message."""

import json
import time
from http.server import BaseHTTPRequestHandler
from typing import Any

Json = dict[str, Any]


def calls(**tools: Json) -> Json:
    return {
        "tool_calls": [
            {"index": n, "id": f"call_{n}", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(tools.items())
        ]
    }


def reply(messages: list[Json]) -> Json:
    task = next(str(message["content"]) for message in messages if message["role"] == "user")
    step = sum(message["role"] == "assistant" for message in messages)
    if "SLOW" in str(messages[-1]):
        time.sleep(4)
    if "DELEGATE" in task and step == 0:
        return calls(
            goal={"name": "job", "intent": "write a file", "done": "it is there"},
            delegate={"goal": "job", "title": "job", "task": "WRITE", "acceptance_criteria": ["it is there"]},
            subagent={"task": "WRITE another"},
        )
    if "WRITE" in task and step == 0:
        return calls(write={"path": "b.txt" if "another" in task else "a.txt", "content": "words\n"})
    return {"content": f"回复 {step}"}


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "REFUSE" in str(request["messages"][-1]):
            self.answer(400, "application/json", json.dumps({"error": {"message": "no such luck"}}))
            return
        delta = self.reply(request)
        choice = {"index": 0, "delta": delta, "finish_reason": "tool_calls" if "tool_calls" in delta else "stop"}
        chunk = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}
        self.answer(200, "text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def reply(self, request: Json) -> Json:
        return reply(request["messages"])

    def answer(self, status: int, content_type: str, body: str) -> None:
        try:
            self.send_response(status)
            self.send_header("content-type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())
        except ConnectionError:
            pass  # The work was cancelled.

    def log_message(self, format: str, *args: object) -> None:
        pass
