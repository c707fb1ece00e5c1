"""Clients that are slow, idle, half gone, or send far too much."""

import contextlib
import gzip
import json
import resource
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.daemon import PATIENCE
from support.network import create, reading

MIB = 1 << 20


def begin_post(daemon, path, body, sent=None):
    connection = socket.create_connection(("127.0.0.1", daemon.port), PATIENCE)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body[:sent])
    return connection


def test_a_half_closed_client_gets_its_reply(daemon):
    path = create(daemon)
    for number in range(20):
        with begin_post(daemon, f"{path}/readings", json.dumps(reading(number)).encode()) as client:
            client.shutdown(socket.SHUT_WR)
            assert client.recv(100).startswith(b"HTTP/1.1 200")


def test_clients_that_vanish_store_all_or_nothing(daemon):
    path = create(daemon)
    for number in range(100):
        body = json.dumps([reading(2 * number), reading(2 * number + 1)]).encode()
        with begin_post(daemon, f"{path}/readings", body, len(body) - number % 2) as client:
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # reset
    daemon.restart()
    cut_short = [reading(number) for number in range(200) if number // 2 % 2]
    assert daemon.get(path)["readings"] % 2 == 0
    assert daemon.post(f"{path}/readings", cut_short)["duplicates"] == 0


def test_idle_and_stalled_clients_do_not_shut_others_out(start_daemon):
    daemon = start_daemon("--max-connections", 30, "--idle-timeout", 1)
    path = create(daemon)
    with contextlib.ExitStack() as stack:
        stalled = [
            stack.enter_context(begin_post(daemon, f"{path}/readings", bytes(99), 1))
            for _ in range(100)
        ]
        with contextlib.closing(daemon.client()) as client:
            client.post(f"{path}/readings", reading(0))
        for connection in stalled:
            with contextlib.suppress(ConnectionResetError):
                assert connection.recv(100) == b""


HOSTILE = {
    "nested": lambda size: b"[" * size,
    "empty objects": lambda size: b'{"nodes":[' + b"{}," * (size // 3 - 5) + b"{}]}",
    "no separator": lambda size: b"x" * size,
}


def peak_memory(daemon):
    with open(f"/proc/{daemon.process.pid}/status") as status:
        return next(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))


@pytest.mark.unsanitized
@pytest.mark.parametrize("kind", HOSTILE)
def test_huge_bodies_are_refused_within_bounded_memory(daemon, kind):
    """Each route gets four bodies at once, as large as it allows up to 48 MiB, then a larger."""
    create(daemon)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (3072 * MIB,) * 2)
    routes = [r for r in daemon.get("/v1/routes")["routes"] if r["body_limit"] > 1024]
    packed = {}

    def send(route, size):
        url = route["path"].replace("{id}", "field").replace("{", "").replace("}", "")
        with contextlib.closing(daemon.client()) as client:
            headers = {"Content-Encoding": "gzip"}
            return client.request(route["method"], url, packed[size], headers=headers).status

    with ThreadPoolExecutor(4) as pool:
        for route in routes:
            size = min(route["body_limit"], (4 if kind == "no separator" else 48) * MIB)
            for each in {size, size + 99} - set(packed):
                packed[each] = gzip.compress(HOSTILE[kind](each), 1)
            statuses = list(pool.map(send, [route] * 4, [size] * 4))
            # A webhook acknowledges any JSON, and lists what it cannot use among the rejects.
            classes = (2, 4) if "/webhook" in route["path"] else (4,)
            assert all(status // 100 in classes for status in statuses), (route, statuses)
            if size == route["body_limit"]:
                assert send(route, size + 99) == 413, route
            assert peak_memory(daemon) < 1024 * MIB, route
    with contextlib.closing(daemon.client()) as client:  # the first may have idled out by now
        client.post("/v1/sessions/field/readings", reading(0))
        assert client.get("/v1/sessions/field")["readings"] == 1
