"""One headless `Main` for each driver and method pair, shared by all the tests that draw."""

import contextlib

import vitrail

PAIRS = [
    ("vulkan", "forward_plus"),
    ("vulkan", "mobile"),
    ("opengl3", "gl_compatibility"),
    ("opengl3_es", "gl_compatibility"),
]


def pair_name(pair):
    return "-".join(pair)


def pair_flags(driver, method):
    return ["--rendering-driver", driver, "--rendering-method", method, "--no-fallback", "--gpu-validation"]


class MainPool(contextlib.ExitStack):
    """Starts each `Main` when it is first wanted."""

    def __init__(self):
        super().__init__()
        self._started = {}

    def get(self, pair):
        if pair not in self._started:
            self._started[pair] = self.enter_context(vitrail.Main.setup(["--headless", *pair_flags(*pair)]))
        return self._started[pair]

    def rid_counts(self):
        return {pair_name(pair): main.rendering_server.get_rid_counts() for pair, main in self._started.items()}
