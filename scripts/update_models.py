#!/usr/bin/env python3
"""Writes the context sizes and prices in crates/models/src/litellm.txt from LiteLLM's table of models.

Usage: scripts/update_models.py [VERSION]

It downloads that version of LiteLLM's package with pip, or the newest, and reads two files in it. None of it is run.
"""

import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

Entry = dict[str, Any]

OUTPUT = Path(__file__).resolve().parent.parent / "crates/models/src/litellm.txt"
# From LiteLLM's name for a provider to depute's. xAI has no preset, and is listed for its models on OpenRouter.
PROVIDERS = {
    "anthropic": "anthropic",
    "azure": "azure",
    "dashscope": "qwen",
    "deepseek": "deepseek",
    "gemini": "gemini",
    "minimax": "minimax",
    "mistral": "mistral",
    "moonshot": "kimi",
    "openai": "openai",
    "openrouter": "openrouter",
    "xai": "xai",
    "zai": "glm",
}
COSTS = {
    "input": "input_cost_per_token",
    "output": "output_cost_per_token",
    "cached": "cache_read_input_token_cost",
    "cache_write": "cache_creation_input_token_cost",
}
LONG_COST = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


def rates(entry: Entry, suffix: str = "") -> Entry:
    """Dollars for a million tokens, from the fields whose names end in `suffix`."""
    costs = {name: entry.get(field + suffix) for name, field in COSTS.items()}
    # A lower figure is a fee for storage, which comes on top of the price of input.
    if (costs["cache_write"] or 0) < (costs["input"] or 0):
        del costs["cache_write"]
    return {name: round(cost * 1e6, 6) for name, cost in costs.items() if cost is not None}


def price(entry: Entry) -> Entry | None:
    """The price of a short request, with each dearer one nested under `long`."""
    if "tiered_pricing" in entry:
        tiers = {int(tier["range"][0]): rates(tier) for tier in entry["tiered_pricing"]}
    else:
        tiers = {0: rates(entry)}
        for match in filter(None, map(LONG_COST.fullmatch, entry)):
            tiers[int(match[2]) * 1000] = rates(entry) | rates(entry, match[1])
    nested: Entry | None = None
    for above, tier in sorted(tiers.items(), reverse=True):
        if "input" not in tier or "output" not in tier:
            return None
        nested = ({"above": above} if above else {}) | tier | ({"long": nested} if nested else {})
    return nested


def rows(entry: Entry) -> Iterator[Entry]:
    """What holds for a model at first, and then after each scheduled change of its price."""
    context = int(entry["max_input_tokens"])
    current = price(entry)
    yield {"context": context, "price": current}
    for change in sorted(entry.get("scheduled_pricing", []), key=lambda change: change["effective_at"]):
        entry = entry | change
        if price(entry) != current:
            current = price(entry)
            start = datetime.fromisoformat(change["effective_at"])
            yield {"from": int(start.timestamp()), "context": context, "price": current}


def models(table: dict[str, Entry]) -> dict[str, Entry]:
    """The models that an agent can use, by depute's names for them."""
    found: dict[str, Entry] = {}
    for key, listed in table.items():
        entry = table.get(listed.get("alias_of", key), {})
        provider = entry.get("litellm_provider", "")
        name = key.removeprefix(f"{provider}/")
        is_usable = entry.get("mode") in ("chat", "responses") and entry.get("supports_function_calling")
        # Elsewhere than on OpenRouter, a slash marks a region and a colon a fine-tuned model.
        is_plain = provider == "openrouter" or not re.search("[/:]", name)
        if provider in PROVIDERS and is_usable and is_plain and entry.get("max_input_tokens"):
            model = f"{PROVIDERS[provider]}/{name}"
            # A model may be listed twice, and LiteLLM itself goes by the entry that names the provider.
            if model not in found or name != key:
                found[model] = entry
    return found


def render(wheel: zipfile.ZipFile, version: str) -> str:
    table = json.loads(wheel.read("litellm/model_prices_and_context_window_backup.json"))
    licence = wheel.read(f"litellm-{version}.dist-info/licenses/LICENSE").decode()
    header = [
        "Written by scripts/update_models.py; do not edit. Prices are in US dollars for a million tokens.",
        f"The data is from LiteLLM {version} (https://github.com/BerriAI/litellm), under this licence:",
        "",
        *licence[licence.index("MIT License") :].splitlines(),
    ]
    lines = [f"# {line}".rstrip() for line in header]
    for model, entry in sorted(models(table).items()):
        lines += [f"{model} {json.dumps(row, separators=(',', ':'))}" for row in rows(entry)]
    return "\n".join(lines) + "\n"


def main() -> None:
    requirement = "==".join(["litellm", *sys.argv[1:2]])
    with tempfile.TemporaryDirectory() as folder:
        download = ["download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", folder, requirement]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        [path] = Path(folder).glob("*.whl")
        version = path.name.split("-")[1]
        with zipfile.ZipFile(path) as wheel:
            OUTPUT.write_text(render(wheel, version))
    print(f"Wrote {OUTPUT} from LiteLLM {version}.")


if __name__ == "__main__":
    main()
