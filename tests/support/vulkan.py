"""Stands between the Vulkan driver and Vulkan, to count calls and to make a software adapter act like another."""

import itertools
from collections import Counter
from contextlib import contextmanager

from vitrail.drivers.vulkan.api import Functions


class Interceptor:
    """It sees the calls of the contexts that are made while `monkeypatch` lasts."""

    def __init__(self, monkeypatch):
        self.calls = Counter()
        self._replacements = {}
        find = Functions.__getattr__

        def find_and_wrap(functions, name):
            real = find(functions, name)

            def call(*arguments):
                self.calls[name] += 1
                replacement = self._replacements.get(name)
                return replacement(real, *arguments) if replacement else real(*arguments)

            setattr(functions, name, call)
            return call

        monkeypatch.setattr(Functions, "__getattr__", find_and_wrap)

    def replace(self, name, replacement):
        """`replacement` takes the real function and the arguments. None restores the function."""
        self._replacements[name] = replacement

    def amend(self, name, change):
        """Call `change` with the last argument, after the real function has filled it."""

        def call(real, *arguments):
            result = real(*arguments)
            change(arguments[-1])
            return result

        self.replace(name, call)

    @contextmanager
    def failing(self, name, nth, code):
        """Make the function's nth call from now return an error code. That call is not counted."""
        usual, counter = self._replacements.get(name), itertools.count()

        def call(real, *arguments):
            if next(counter) != nth:
                return usual(real, *arguments) if usual else real(*arguments)
            self.calls[name] -= 1
            return code

        self.replace(name, call)
        try:
            yield
        finally:
            self.replace(name, usual)

    def alive(self, kind):
        return self.calls["vkCreate" + kind] - self.calls["vkDestroy" + kind]
