"""One page's connection. All of this runs on the network's thread.

To the page go JSON objects with its title, cursor or clipboard, and pictures as JPEG or PNG files. From the page come
JSON objects with a "type": "shown" for each picture, "size", and the input that `input.py` reads.
"""

import asyncio
import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress

from aiohttp import WSCloseCode, WSMsgType, web

from .channel import Channel, PageSize
from .input import MalformedMessage, Message, PageInput
from .picture import Picture

MAX_MESSAGE_BYTES = 64 << 10
MAX_MESSAGE_RATE = 1000  # a second; two seconds' worth may come at once
MAX_WAITING_EVENTS = 1024  # while the application is not taking any
MAX_SIDE = 4096  # a larger page gets a smaller picture, and stretches it

_PICTURES_IN_FLIGHT = 2  # one travels while the other is decoded
_GOODBYE_TIME = 1.0  # seconds


class Viewer:
    def __init__(
        self, socket: web.WebSocketResponse, transport: asyncio.BaseTransport | None, channel: Channel
    ) -> None:
        self.news = asyncio.Event()  # there may be something to send
        self.copied: deque[str] = deque(maxlen=1)
        self._socket, self._transport, self._channel = socket, transport, channel
        self._input = PageInput()
        self._page_size: PageSize | None = None
        self._in_flight = 0
        self._allowance, self._allowance_time = 2.0 * MAX_MESSAGE_RATE, time.monotonic()

    async def serve(self) -> None:
        channel = self._channel
        channel.viewers += (self,)
        sending = asyncio.create_task(self._send())
        try:
            await self._receive()
        finally:
            sending.cancel()
            channel.viewers = tuple(viewer for viewer in channel.viewers if viewer is not self)
            channel.inbox.extend(self._input.let_go())
            if channel.typist is self:
                channel.typist = None
            if channel.page_size is self._page_size:
                sizes = (viewer._page_size for viewer in reversed(channel.viewers))
                channel.page_size = next(filter(None, sizes), self._page_size)

    async def close(self, code: WSCloseCode, reason: str) -> None:
        try:
            await asyncio.wait_for(self._socket.close(code=code, message=reason.encode()), _GOODBYE_TIME)
        except TimeoutError:  # it has stopped reading
            if isinstance(self._transport, asyncio.WriteTransport):
                self._transport.abort()

    async def _send(self) -> None:
        channel, socket = self._channel, self._socket
        sent_state: Mapping[str, object] = {}
        sent: Picture | None = None
        sent_lossless = False
        with suppress(ConnectionError):  # `_receive` hears of it too
            while True:
                self.news.clear()
                if channel.state is not sent_state:
                    await socket.send_json(sent_state := channel.state)
                if self.copied:
                    await socket.send_json({"clipboard": self.copied.pop()})

                picture, patience = channel.picture, None
                if picture and self._in_flight < _PICTURES_IN_FLIGHT and not (picture is sent and sent_lossless):
                    patience = picture.seconds_until_rest()
                    if picture is not sent or patience == 0:
                        sent, sent_lossless = picture, patience == 0
                        self._in_flight += 1
                        await socket.send_bytes(await picture.encoded(lossless=sent_lossless))
                        continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(patience):
                        await self.news.wait()

    async def _receive(self) -> None:
        async for frame in self._socket:
            if not self._is_within_rate():
                return await self.close(WSCloseCode.POLICY_VIOLATION, f"Over {MAX_MESSAGE_RATE} messages a second.")
            try:
                match frame.type:
                    case WSMsgType.TEXT:
                        self._take(Message(frame.data))
                    case WSMsgType.BINARY:
                        raise MalformedMessage("it is not text")
                    case WSMsgType.PING:  # answered here, so that it counts towards the rate
                        with suppress(ConnectionError):
                            await self._socket.pong(frame.data)
            except MalformedMessage as error:
                return await self.close(WSCloseCode.INVALID_TEXT, f"Malformed message: {error}.")

    def _is_within_rate(self) -> bool:
        last, self._allowance_time = self._allowance_time, time.monotonic()
        earned = (self._allowance_time - last) * MAX_MESSAGE_RATE
        self._allowance = min(self._allowance + earned, 2 * MAX_MESSAGE_RATE) - 1
        return self._allowance >= 0

    def _take(self, message: Message) -> None:
        channel = self._channel
        match message.text("type"):
            case "shown":
                self._in_flight = max(self._in_flight - 1, 0)
                self.news.set()
            case "size":
                channel.page_size = self._page_size = _page_size(message)
            case _ if len(channel.inbox) >= MAX_WAITING_EVENTS:
                channel.inbox.extend(self._input.let_go())  # what is dropped may be a release
            case _:
                events = self._input.read(message)
                if self._input.is_holding:
                    channel.typist = self
                channel.inbox.extend(events)


def _page_size(message: Message) -> PageSize:
    width, height = message.number("width", 1, 1e6), message.number("height", 1, 1e6)
    shrink = min(MAX_SIDE / max(width, height), 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    return PageSize(size, max(message.number("scale", 0.1, 16) * shrink, 0.1))
