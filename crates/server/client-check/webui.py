"""Puts the real Open WebUI in front of depute, and sends it what its web page sends. The script `webui` runs this."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import unittest
import urllib.request
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripted import Json, Model, calls
from served import Served

TASK_ANSWER = {"title": "Scripted title", "tags": ["scripted"], "follow_ups": ["And then?"], "queries": ["code"]}
# It needs no model of its own and no network. Its prompts and tasks are left as they come.
OFFLINE = {
    "OFFLINE_MODE": "true",
    "ANONYMIZED_TELEMETRY": "false",
    "ENABLE_OLLAMA_API": "false",
    "RAG_EMBEDDING_ENGINE": "openai",
    "BYPASS_EMBEDDING_AND_RETRIEVAL": "true",
    "BYPASS_MODEL_ACCESS_CONTROL": "true",
}
requests: list[Json] = []


class Recorder(Model):
    def reply(self, request: Json) -> Json:
        requests.append(request)
        last = request["messages"][-1]
        if "tools" not in request:
            return {"content": json.dumps(TASK_ANSWER)}
        if last["role"] == "user" and "SEND" in str(last["content"]):
            return calls(write={"path": "report.txt", "content": "figures"}, send_file={"path": "report.txt"})
        return super().reply(request)


def until(look: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + 300
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.2)
    return found


class Person:
    """One account, and one chat of theirs."""

    def __init__(self, url: str, account: Json) -> None:
        self.url = url
        self.account = account
        self.chat_id: str | None = None
        self.last_answer: str | None = None

    def call(self, path: str, body: Json | bytes | None = None, content_type: str = "application/json") -> Any:
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {"content-type": content_type, "authorization": f"Bearer {self.account.get('token')}"}
        with urllib.request.urlopen(urllib.request.Request(self.url + path, data, headers), timeout=120) as response:
            return json.load(response)

    def upload(self, name: str, text: str) -> Json:
        head = f'content-disposition: form-data; name="file"; filename="{name}"\r\ncontent-type: text/plain'
        form = f"--edge\r\n{head}\r\n\r\n{text}\r\n--edge--\r\n".encode()
        file = self.call("/api/v1/files/?process_in_background=false", form, "multipart/form-data; boundary=edge")
        return {"type": "file", "id": file["id"], "url": file["id"], "name": name, "content_type": "text/plain"}

    def chat(self) -> Any:
        return self.call(f"/api/v1/chats/{self.chat_id}")

    def say(self, text: str, files: list[Json]) -> str:
        parent, answer = self.last_answer, str(uuid.uuid4())
        message = {"id": str(uuid.uuid4()), "parentId": parent, "role": "user", "content": text, "files": files}
        tasks = dict.fromkeys(["title_generation", "tags_generation", "follow_up_generation"], True)
        body = {
            "model": "depute",
            "stream": True,
            "session_id": "page",
            "chat_id": self.chat_id,
            "id": answer,
            "parent_id": parent,
            "user_message": message,
            "messages": [{"role": "user", "content": text}],
            "files": files,
            "background_tasks": tasks,
        }
        self.chat_id = self.call("/api/chat/completions", body).get("chat_id", self.chat_id)
        self.last_answer = answer
        until(lambda: self.chat()["chat"]["history"]["messages"][answer].get("done"))
        until(lambda: not self.call(f"/api/tasks/chat/{self.chat_id}")["task_ids"])
        return json.dumps(self.chat()["chat"]["history"]["messages"][answer], ensure_ascii=False)


class Behind(Served):
    model = Recorder

    def start_open_webui(self, **settings: str) -> Person:
        requests.clear()
        folder = self.enterContext(tempfile.TemporaryDirectory())
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        api = f"{self.url}/v1"
        connection = {"OPENAI_API_BASE_URL": api, "RAG_OPENAI_API_BASE_URL": api, "OPENAI_API_KEY": self.token}
        env = {"PATH": os.environ["PATH"], "HOME": folder, "DATA_DIR": folder, **OFFLINE, **connection, **settings}
        command = [str(Path(sys.executable).with_name("open-webui")), "serve", "--host", "127.0.0.1", "--port", str(port)]
        log = self.enterContext(Path(tempfile.gettempdir(), "open-webui-check.log").open("w"))
        program = self.enterContext(subprocess.Popen(command, env=env, cwd=folder, stdout=log, stderr=log))
        self.addCleanup(program.kill)

        def listens() -> bool:
            self.assertIsNone(program.poll(), f"Open WebUI has stopped; see {log.name}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(listens)
        url = f"http://127.0.0.1:{port}"
        admin = {"name": "Ann", "email": "ann@example.com", "password": "a long password"}
        return Person(url, Person(url, {}).call("/api/v1/auths/signup", admin))

    def sessions(self, user: str) -> int:
        return len(json.loads(self.depute("sessions", "--user", user, "--json")))


class DefaultSettings(Behind):
    def test_a_chat_with_a_document_and_all_its_tasks_is_one_session(self) -> None:
        ann = self.start_open_webui()
        document = ann.upload("notes.txt", "The code is 7391.")
        self.assertIn("回复 0", ann.say("What is the code?", [document]))
        self.assertIn("And then?", ann.say("And again?", [document]))
        sent = ann.say("SEND the report", [])
        self.assertIn("The code is 7391.", str(next(request for request in requests if "tools" in request)))
        self.assertEqual((ann.chat()["title"], ann.chat()["meta"]["tags"]), ("Scripted title", ["scripted"]))

        asked = {"model": "depute", "messages": [{"role": "user", "content": "hi"}], "prompt": "hi", "responses": ["a"]}
        for task in ["title", "tags", "follow_up", "image_prompt", "queries", "emoji", "moa"]:
            answer = ann.call(f"/api/v1/tasks/{task}/completions", {**asked, "type": "web_search"})
            self.assertIn("Scripted title", answer["choices"][0]["message"]["content"], task)
        self.assertEqual(self.sessions("first"), 1)
        self.assertEqual(sum("tools" in request for request in requests), 4)

        with urllib.request.urlopen(re.findall(r"\[report\.txt\]\((\S+?)\)", sent)[0]) as download:
            self.assertEqual(download.read(), b"figures")


class ForwardedUsers(Behind):
    config = "server.trusted_front_ends = ['first']\n"

    def test_each_person_is_a_user_and_a_reworded_task_is_known_by_its_header(self) -> None:
        ann = self.start_open_webui(
            ENABLE_FORWARD_USER_INFO_HEADERS="true",
            OPENAI_API_CONFIGS=json.dumps({"0": {"headers": {"Depute-Task": "{{TASK}}"}}}),
            TITLE_GENERATION_PROMPT_TEMPLATE="Name this: {{prompt}}",
        )
        account = {"name": "Bob", "email": "bob@example.com", "password": "a long password", "role": "user"}
        bob = Person(ann.url, ann.call("/api/v1/auths/add", account))
        for person in [ann, bob]:
            self.assertIn("回复 0", person.say("hello", []))
            self.assertIn("回复 1", person.say("more", []))
            self.assertEqual(person.chat()["title"], "Scripted title")
            self.assertEqual(self.sessions(f"first.{person.account['id']}"), 1)
        self.assertEqual(self.sessions("first"), 0)


if __name__ == "__main__":
    unittest.main()
