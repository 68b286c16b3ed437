"""Starts a worker. The first line of standard input holds this package's modules, as JSON."""

import importlib
import importlib.abc
import importlib.machinery
import json
import sys
import types


class Embedded(importlib.abc.Loader, importlib.abc.MetaPathFinder):
    """Imports modules from their text."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, path: object, target: object = None) -> importlib.machinery.ModuleSpec | None:
        if name not in self.sources:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package="." not in name)

    def exec_module(self, module: types.ModuleType) -> None:
        exec(compile(self.sources[module.__name__], f"<{module.__name__}>", "exec"), module.__dict__)  # noqa: S102


if __name__ == "__main__":
    __file__ = "<carbide.bootstrap>"  # without one, PySpark takes the program for its own tests
    sys.meta_path.insert(0, Embedded(json.loads(sys.stdin.buffer.readline())))
    importlib.import_module("carbide.worker").main()
