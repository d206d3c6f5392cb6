"""Where the stream listens, and whom it lets in."""

import contextlib
import gc
import http.client
import socket
import sys
import threading
import weakref
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest
from vitrail.platform.stream import site
from websockets.exceptions import ConnectionClosed, InvalidStatus

import vitrail
from tests.support.streams import Client
from tests.support.waiting import wait_for


def get(url, target=None, **headers):
    parts = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(parts.netloc)) as connection:
        connection.request("GET", target or f"/?{parts.query}", headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_the_address_is_printed_once_the_server_is_chosen_and_has_a_new_token_each_time(start, capsys, caplog):
    first, second = start(), start()
    assert capsys.readouterr().out == ""
    first.on_started()
    assert capsys.readouterr().out == f"{first.url}\n" and not caplog.records
    assert first.url.startswith("http://127.0.0.1:")
    tokens = {server.url.partition("/?token=")[2] for server in (first, second)}
    assert len(tokens) == 2 and min(map(len, tokens)) >= 32


def test_the_page_needs_the_token_and_names_no_other_site(server):
    status, page = get(server.url)
    assert status == 200 and "<canvas" in page and "://" not in page
    token = urlsplit(server.url).query
    for target in ("/", "/?token=", f"/?{token[:-1]}", f"/?{token}x", "/?token=%C3%A9%FF", "/socket", "/page.html"):
        assert get(server.url, target)[0] == 403, target
    assert get(server.url, f"/page.html?{token}")[0] == 404


def test_the_socket_needs_the_token_and_the_pages_own_origin(server):
    own = f"http://{urlsplit(server.url).netloc}"
    refused = [(server.url + "x", own), (own, own), (server.url, "null"), (server.url, "http://127.0.0.1:1")]
    for url, origin in [*refused, (server.url, f"{own}.invalid")]:
        with pytest.raises(InvalidStatus, match="403"):
            Client(url, origin=origin)
    assert server.get_viewer_count() == 0
    with Client(server.url, origin=own):
        wait_for(server.get_viewer_count)


def test_a_request_that_cannot_be_parsed_stays_out_of_the_log(server, caplog):
    assert get(server.url, f"/?{urlsplit(server.url).query}&{'a' * 9000}")[0] == 400
    assert not caplog.records


def test_a_tunnel_may_end_on_another_port(server):
    assert get(server.url, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200


def test_a_viewer_past_the_limit_is_told_so_and_gets_the_next_free_place(server, join):
    viewers = [join() for _ in range(site.MAX_VIEWERS)]
    with Client(server.url) as late, pytest.raises(ConnectionClosed, match="All 16 places"):
        late.listen(30)
    viewers[0].close()
    wait_for(lambda: server.get_viewer_count() == 15)
    last = join()
    wait_for(lambda: last.listen().states)


def test_closing_says_goodbye_and_frees_the_port_and_the_threads(start):
    before = set(threading.enumerate())
    server = start()
    with Client(server.url) as viewer:
        wait_for(server.get_viewer_count)
        server.close()
        with pytest.raises(ConnectionClosed, match="The application has ended"):
            viewer.listen(30)
    assert not [thread for thread in set(threading.enumerate()) - before if thread.name.startswith("vitrail")]
    port = urlsplit(server.url).port
    assert urlsplit(start(port=port).url).port == port


def test_a_closed_stream_is_forgotten():
    with vitrail.Main.setup(["--display-driver", "stream", "--resolution", "8x8"]) as main:
        assert get(main.display_server.url)[0] == 200
        channel = weakref.ref(main.display_server._channel)
    del main
    gc.collect()
    assert channel() is None


def test_a_port_in_use_is_an_error_that_names_the_setting(server):
    port = urlsplit(server.url).port
    with pytest.raises(vitrail.StartupError, match=f"port {port} of 127.0.0.1 is in use. Set display/stream/port"):
        vitrail.Main.setup(["--display-driver", "stream"], settings={"display/stream/port": port})


def test_an_unknown_host_is_an_error(start, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", Mock(side_effect=socket.gaierror(-2, "Name or service not known")))
    with pytest.raises(vitrail.DisplayError, match=r"cannot listen on 'nowhere'.*display/stream/host"):
        start(host="nowhere")


def test_listening_beyond_loopback_warns(start, monkeypatch, caplog):
    class Pretender(socket.socket):
        """It says that it is on the address asked for, and stays on loopback."""

        def __init__(self, address, family):
            super().__init__()
            self.host = address[0]
            self.bind(("127.0.0.1", 0))

        def getsockname(self):
            return self.host, super().getsockname()[1]

    monkeypatch.setattr(socket, "create_server", Pretender)
    server = start(host="0.0.0.0")
    server.on_started()
    assert "listens on 0.0.0.0, beyond this machine" in caplog.text and "token" not in caplog.text
    assert server.url.startswith("http://127.0.0.1:")


def test_without_its_extra_it_names_that(monkeypatch):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    with pytest.raises(vitrail.StartupError, match="'stream' extra"):
        vitrail.Main.setup(["--display-driver", "stream"])
