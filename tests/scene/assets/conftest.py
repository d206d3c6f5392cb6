import threading

import pytest

from tests.support.waiting import PATIENCE, wait_for
from vitrail import AssetFormat, AssetLoader


class Recipes(AssetFormat):
    """A file's words are the recipes that it needs. Its value is a list: its name, then their values.

    A word that starts with ? is loaded but not waited for, and one with ! raises. One in `gates` holds the read.
    """

    extensions = (".recipe",)

    def __init__(self, folder):
        self.folder = folder
        self.reads, self.alive, self.threads = [], [], set()
        self.gates = {"gate": threading.Event()}
        self.at_gate = threading.Event()

    def write(self, **texts):
        for name, text in texts.items():
            self.path(name).write_text(text)
        return self.path(next(iter(texts)))

    def path(self, name):
        return self.folder / f"{name}.recipe"

    def read(self, request, *, title=None):
        self.reads.append(request.path.stem)
        needed = []
        for word in request.path.read_text().split():
            if word in self.gates:
                request.report(0.5)
                self.at_gate.set()
                assert self.gates[word].wait(PATIENCE)
                request.report(1)
            elif word.startswith("!"):
                raise ValueError(word)
            elif word.startswith("?"):
                request.load(f"{word[1:]}.recipe")
            else:
                needed.append(request.load(f"{word}.recipe"))
        return [title or request.path.stem, *(each.wait_for_loaded() for each in needed)]

    def create(self, data):
        self.threads.add(threading.current_thread())
        self.alive.append(data[0])
        return data

    def free(self, value):
        self.threads.add(threading.current_thread())
        self.alive.remove(value[0])


@pytest.fixture
def recipes(tmp_path):
    return Recipes(tmp_path)


@pytest.fixture
def threads():
    return 1


@pytest.fixture
def assets(recipes, threads):
    """A loader that needs no server."""
    loader = AssetLoader([recipes], threads, threading.current_thread())
    yield loader
    recipes.gates["gate"].set()
    loader.close()
    assert recipes.alive == []
    assert recipes.threads <= {threading.current_thread()}


@pytest.fixture
def until():
    """Call `step` until the condition holds."""
    return lambda condition, step: wait_for(lambda: condition() or (step(), False)[1])
