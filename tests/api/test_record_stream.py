"""A long record is sent while its session goes on."""

import http.client
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from support.daemon import PATIENCE, wait_until
from support.record import HOUR, as_table, recorded, weather
from support.session import T0, scatter

NODES = [node | {"id": node["id"].ljust(250, "-")} for node in scatter(4)]  # for many bytes a cell
IDS = [node["id"] for node in NODES]
VALUES = weather(NODES, 100)
LATE = T0 + 98 * HOUR
LONG = "record.csv?step=40"  # 11 MB, which is more than a socket holds
ENDLESS = f"record.csv?step=1&to={T0 + 9_000_000}"


@pytest.fixture
def session(daemon):
    return recorded(daemon, VALUES, NODES)


def begin(session, view):
    """Returns the reply, of which only the headers are read."""
    connection = http.client.HTTPConnection("127.0.0.1", session.client.port, timeout=PATIENCE)
    connection.connect()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 17)
    connection.request("GET", f"{session.path}/{view}", headers={"Connection": "close"})
    reply = connection.getresponse()
    assert reply.status == 200, reply.read()
    return reply


def spills(daemon):
    links = Path(f"/proc/{daemon.process.pid}/fd").iterdir()
    return [name for name in (str(link.resolve()) for link in links) if "sonde-spool" in name]


def test_gateways_are_served_and_what_they_bring_is_left_out(session):
    before = session.client.get(f"{session.path}/{LONG}")
    with begin(session, LONG) as reply:
        assert session.ask(time=T0 + 100 * HOUR)
        session.tell({"node": IDS[0], "value": VALUES[-1, 0], "time": LATE + 600})
        amended = as_table(NODES[:1], VALUES[98:99, :1] + 0.05, LATE)
        assert session.tell(amended, content_type="text/csv")["replaced"] == 1
        assert reply.read().decode().split("\n") == before.split("\n")
    after = session.get("/record.csv", node=IDS[0], step=600, to=LATE + 1200, **{"from": LATE})
    assert list(pd.read_csv(io.StringIO(after))["value"]) == pytest.approx(
        [VALUES[98, 0] + 0.05, VALUES[-1, 0]]
    )


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda s: s.post("/retract", {"node": IDS[1], "from": LATE}), "readings or its model"),
        (lambda s: s.patch("/graph", {"retire": IDS[:1]}), "graph was changed"),
        (lambda s: s.client.delete(s.path), "was deleted"),
    ],
)
def test_a_change_of_the_past_cuts_it(daemon, session, change, reason):
    with begin(session, ENDLESS) as reply:
        change(session)
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            reply.read()
    assert reason in daemon.log


def test_an_expiry_in_its_range_cuts_it(sabotaged):
    session = recorded(sabotaged, VALUES, NODES)
    with begin(session, ENDLESS) as reply:
        session.patch("", {"retention_seconds": 86400})
        sabotaged.orders.passed += 2 * 86400
        wait_until(lambda: session.get().get("expired"))
        with pytest.raises((http.client.IncompleteRead, ConnectionError)):
            reply.read()
    assert "have expired" in sabotaged.log


def test_a_fifth_waits_until_a_client_leaves(daemon, session):
    replies = [begin(session, ENDLESS) for _ in range(4)]
    with ThreadPoolExecutor(1) as pool:
        fifth = pool.submit(begin, session, "record?step=1d")
        with pytest.raises(TimeoutError):
            fifth.result(0.3)
        assert session.readings(node=IDS[0])
        assert session.ask(time=T0 + 100 * HOUR)
        replies.pop().close()
        assert len(json.load(fifth.result())["mean"]) == 5
    daemon.stop()
    for reply in replies:
        with reply, pytest.raises((http.client.IncompleteRead, ConnectionError)):
            reply.read()


def test_one_that_waits_too_long_is_refused(sabotaged):
    session = recorded(sabotaged, VALUES, NODES)
    replies = [begin(session, ENDLESS) for _ in range(4)]
    with ThreadPoolExecutor(1) as pool:
        fifth = pool.submit(sabotaged.get, f"{session.path}/record", status=503)

        def time_passes():
            sabotaged.orders.passed += 1
            return fifth.done()

        wait_until(time_passes)
        assert "4 records are being sent" in fifth.result()["detail"]
    for reply in replies:
        reply.close()


def test_json_leaves_nothing_on_disk(daemon, session):
    with begin(session, "record?step=0.5"):
        assert all(name.startswith(str(daemon.folder)) for name in spills(daemon))
        assert spills(daemon)
        assert not list(daemon.folder.glob("*spool*"))
    wait_until(lambda: not spills(daemon))
