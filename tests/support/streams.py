"""Viewers for the stream display: a bare WebSocket, and a real browser. Both reach only this machine's loopback."""

import contextlib
import io
import json
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from websockets.sync.client import connect

CHROMIUM = Path(__file__).with_name("offline_chromium")


def socket_address(url):
    return urlsplit(url)._replace(scheme="ws", path="/socket").geturl()


def decode(file):
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))


class Client(contextlib.ExitStack):
    """Speaks the page's protocol, and notes what it is sent."""

    def __init__(self, url, **options):
        super().__init__()
        self.socket = self.enter_context(connect(socket_address(url), proxy=None, max_size=None, **options))
        self.states, self.files = [], []

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def listen(self, seconds=0.05, *, acknowledge=True):
        """Take messages until none has come for so long."""
        with contextlib.suppress(TimeoutError):
            while True:
                message = self.socket.recv(seconds)
                if isinstance(message, str):
                    self.states.append(json.loads(message))
                    continue
                self.files.append(message)
                if acknowledge:
                    self.send("shown")
        return self

    @property
    def formats(self):
        return [Image.open(io.BytesIO(file)).format for file in self.files]

    def shows(self, picture):
        return bool(self.listen().files) and np.array_equal(decode(self.files[-1]), picture[..., :3])


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()
