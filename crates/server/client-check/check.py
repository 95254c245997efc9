"""Runs the depute binary named on the command line, and checks it with other people's clients."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

import jsonschema_rs
import openai
from openai.types.chat import ChatCompletionMessageParam
from served import SHARED_KEY, Served

PERSONAL_MODEL = "set_personal_model"


class Clients(Served):
    def setUp(self) -> None:
        super().setUp()
        self.sdk = self.enterContext(openai.OpenAI(base_url=f"{self.url}/v1", api_key=self.token))

    def seed(self) -> None:
        self.open("/v1/sessions/seeded/messages", {"text": "DELEGATE", "wait": True})

    def test_the_sdk_holds_a_conversation_streaming_and_not(self) -> None:
        [model] = self.sdk.models.list()
        self.assertEqual(self.sdk.models.retrieve(model.id), model)
        history: list[ChatCompletionMessageParam] = [{"role": "user", "content": "hello"}]
        first = self.sdk.chat.completions.create(model=model.id, messages=history, temperature=0)
        type(first).model_validate(first.to_dict())
        self.assertEqual(first.choices[0].message.content, "回复 0")
        history.append({"role": "assistant", "content": first.choices[0].message.content})
        history.append({"role": "user", "content": [{"type": "text", "text": "again"}]})
        with self.sdk.chat.completions.stream(
            model=model.id, messages=history, stream_options={"include_usage": True}
        ) as stream:
            second = stream.get_final_completion()
        self.assertEqual((second.choices[0].message.content, second.choices[0].finish_reason), ("回复 1", "stop"))
        self.assertEqual(second.usage and second.usage.total_tokens, 120)

    def test_the_sdk_waits_longer_than_its_timeout(self) -> None:
        chat = self.sdk.with_options(timeout=3, max_retries=0).chat.completions
        slow: list[ChatCompletionMessageParam] = [{"role": "user", "content": "SLOW"}]
        self.assertEqual(chat.create(model="depute", messages=slow).choices[0].message.content, "回复 0")
        chunks = chat.create(model="depute", messages=slow, stream=True)
        self.assertEqual("".join(chunk.choices[0].delta.content or "" for chunk in chunks), "回复 0")

    def test_the_sdk_raises_failures_and_does_not_repeat_the_work(self) -> None:
        refused: list[ChatCompletionMessageParam] = [{"role": "user", "content": "REFUSE"}]
        with self.assertRaisesRegex(openai.InternalServerError, "no such luck"):
            self.sdk.chat.completions.create(model="depute", messages=refused)
        self.assertEqual(len(json.load(self.open("/v1/sessions"))["sessions"]), 1)
        with self.assertRaisesRegex(openai.APIError, "no such luck"):
            list(self.sdk.chat.completions.create(model="depute", messages=refused, stream=True))
        self.depute("user", "token", "first")
        with self.assertRaises(openai.AuthenticationError):
            self.sdk.models.list()

    def test_events_are_as_documented_and_sigterm_ends_them(self) -> None:
        components = json.load(self.open("/openapi.json"))["components"]
        update = jsonschema_rs.Draft202012Validator({"$ref": "#/components/schemas/Update", "components": components})
        self.open("/v1/sessions/seeded/messages", {"text": "hello DELEGATE", "wait": True})
        stream = self.open("/v1/sessions/seeded/events")
        self.open("/v1/sessions/seeded/goals/job/review", {"verdict": "drop"})
        self.open("/v1/sessions/seeded/messages", {"text": "SLOW private-words", "wait": True})
        self.server.terminate()
        self.assertEqual(self.server.wait(timeout=4), 0)

        lines = stream.read().decode().splitlines()
        *events, closed = [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
        for event in events:
            update.validate(event)
        self.assertFalse(update.is_valid({**events[0], "type": "replied"}))
        self.assertLess({"text", "merge_planned", "run_ended"}, {event["type"] for event in events})
        self.assertEqual(closed["error"]["code"], "unavailable")
        self.assertIn("first", [json.loads(line).get("user") for line in self.log().splitlines()])
        for secret in (self.token, SHARED_KEY, "private-words", "seeded"):
            self.assertNotIn(secret, self.log())

    def test_a_limit_set_on_the_command_line_reaches_the_server(self) -> None:
        self.seed()
        self.depute("settings", "set", "llm_max_concurrent", "2", "--user", "first")
        self.assertEqual(json.load(self.open("/v1/usage"))["shared"]["limit"], 2)

    def test_schemathesis_finds_nothing(self) -> None:
        self.seed()
        # An event stream never ends. A made-up personal model goes to a user who makes no call, so it is never reached.
        self.fuzz(self.token, 40, "--exclude-operation-id-regex", "^follow_", "--exclude-operation-id", PERSONAL_MODEL)
        self.fuzz(self.depute("user", "add", "silent"), 5, "--include-operation-id", PERSONAL_MODEL)

    def fuzz(self, token: str, seconds: int, *selection: str) -> None:
        config = Path(__file__).with_name("schemathesis.toml")
        program = [str(Path(sys.executable).with_name("st")), "--config-file", str(config)]
        options = ["--header", f"Authorization: Bearer {token}", "--max-time", str(seconds), "--max-examples", "30"]
        subprocess.run([*program, "run", f"{self.url}/openapi.json", *options, *selection], cwd=self.home, check=True)


if __name__ == "__main__":
    unittest.main()
