"""The depute binary named on the command line, serving with a scripted model and the user `first`."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import urllib.request
from http.client import HTTPResponse
from http.server import ThreadingHTTPServer
from pathlib import Path

from scripted import Json, Model

BINARY = Path(sys.argv.pop(1)).resolve()
SHARED_KEY = "the-shared-key"


class Served(unittest.TestCase):
    config = ""
    model: type[Model] = Model

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        model = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), self.model))
        threading.Thread(target=model.serve_forever).start()
        self.addCleanup(model.shutdown)
        self.env = {
            "PATH": os.environ["PATH"],
            "DEPUTE_HOME": str(self.home),
            "DEPUTE_LOG": "debug",
            "DEPUTE_MODEL": "openai/scripted",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            "OPENAI_API_KEY": SHARED_KEY,
        }
        (self.home / "config.toml").write_text("models = []\nserver.keep_alive_s = 1\n" + self.config)
        log = self.enterContext((self.home / "log").open("w"))
        command = [str(BINARY), "serve", "--listen", "127.0.0.1:0"]
        self.server = self.enterContext(subprocess.Popen(command, env=self.env, stderr=log))
        self.addCleanup(self.server.kill)
        deadline = time.monotonic() + 30
        while "depute user add" not in self.log():
            self.assertLess(time.monotonic(), deadline, self.log())
            time.sleep(0.02)
        self.url: str = json.loads(self.log().splitlines()[0])["url"]
        self.token = self.depute("user", "add", "first")

    def log(self) -> str:
        return (self.home / "log").read_text()

    def depute(self, *arguments: str) -> str:
        return subprocess.run([BINARY, *arguments], env=self.env, check=True, capture_output=True).stdout.decode().strip()

    def open(self, path: str, body: Json | None = None) -> HTTPResponse:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"authorization": f"Bearer {self.token}"})
        response: HTTPResponse = self.enterContext(urllib.request.urlopen(request, timeout=30))
        return response
