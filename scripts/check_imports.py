#!/usr/bin/env python3
"""Fails if the modules of a crate import each other in a circle, be they files or whole folders.

An import counts against the file that defines the item, however it is re-exported. Tests are left out.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# A module's path from the root of its crate.
Module = tuple[str, ...]
Graph = dict[Module, set[Module]]

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|r(#+)".*?"\1|'(?:\\.|[^\\'])'|"(?:\\.|[^\\"])*\"""", re.DOTALL)
INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"(pub(?:\([^)]*\))? )?\buse ([^;]+);")
CHILD = re.compile(r"(#\[cfg\(test\)\]\n)?(?:pub(?:\([^)]*\))? )?\bmod (\w+);")
PATH = re.compile(r"(?<![\w:])\w+(?:::\w+)+")


@dataclass
class Source:
    """The names that one file brings into scope, and the paths that it depends on."""

    names: dict[str, list[str]] = field(default_factory=dict)
    paths: list[list[str]] = field(default_factory=list)


def flatten(tree: str) -> Iterator[str]:
    """Gives `a::b` and `a::c` for `a::{b, c}`."""
    prefixes = [""]
    path = ""
    for token in re.split(r"([{},])", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token in (",", "}") and path:
            yield (prefixes[-1] + path).removesuffix("::self")
        if token == "}":
            prefixes.pop()
        path = "" if token in ("{", "}", ",") else token.strip()


def read_modules(file: Path, module: Module) -> dict[Module, Source]:
    text = INLINE_TESTS.sub("", COMMENT_OR_LITERAL.sub("", file.read_text()))
    source = Source(paths=[path.split("::") for path in PATH.findall(USE.sub("", text))])
    for visibility, tree in USE.findall(text):
        for item in flatten(tree):
            target, _, alias = item.partition(" as ")
            path = target.split("::")
            name = alias or path[-1]
            source.names[name] = path
            if not visibility or re.search(rf"\b{re.escape(name)}\b", CHILD.sub("", USE.sub("", text))):
                source.paths.append(path)
    modules = {module: source}
    folder = file.parent if file.stem in ("lib", "main", "mod") else file.with_suffix("")
    for is_test, name in CHILD.findall(text):
        children = [folder / f"{name}.rs", folder / name / "mod.rs"]
        for child in filter(Path.exists, [] if is_test else children):
            modules |= read_modules(child, (*module, name))
    return modules


def resolve(modules: dict[Module, Source], module: Module, path: list[str]) -> Module | None:
    """The module that defines what `path` names in `module`, unless that is in another crate."""
    for place, name in enumerate(path):
        imported = modules[module].names.get(name)
        if name == "crate":
            module = ()
        elif name == "super":
            module = module[:-1]
        elif (*module, name) in modules:
            module = (*module, name)
        elif imported and imported[0] != name:
            return resolve(modules, module, imported + path[place + 1 :])
        elif name != "self":
            return module if place else None
    return module


def imports(modules: dict[Module, Source]) -> Graph:
    """Each import as an edge between the two files, and as one between the sibling folders that hold them."""
    graph: Graph = {}
    for module, source in modules.items():
        for target in (resolve(modules, module, path) for path in source.paths):
            if target is None or target == module:
                continue
            graph.setdefault(module, set()).add(target)
            for depth, (ours, theirs) in enumerate(zip(module, target)):
                if ours != theirs:
                    graph.setdefault((*module[:depth], ours + "/"), set()).add((*module[:depth], theirs + "/"))
                    break
    return graph


def circles(graph: Graph) -> set[frozenset[Module]]:
    def reachable(start: Module) -> set[Module]:
        found: set[Module] = set()
        waiting = [start]
        while waiting:
            new = graph.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found

    reach = {module: reachable(module) for module in graph}
    return {
        frozenset(other for other in reached if module in reach.get(other, ()))
        for module, reached in reach.items()
        if module in reached
    }


def main() -> int:
    def name(module: Module) -> str:
        return "::".join(module).rstrip("/") or "crate"

    report = set()
    for root in [*ROOT.glob("crates/*/src/lib.rs"), *ROOT.glob("crates/*/src/main.rs")]:
        graph = imports(read_modules(root, ()))
        for circle in circles(graph):
            lines = [f"  {name(one)} -> {', '.join(sorted(map(name, graph[one] & circle)))}" for one in sorted(circle)]
            report.add("\n".join([f"A circle of imports in {root.parent.relative_to(ROOT)}:", *lines]))
    print("\n".join(sorted(report)) or "No module imports in a circle.")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
