"""A past map is smoothed while its session goes on."""

import json
import select
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.record import HOUR, recorded, weather
from support.session import T0, scatter

NODES = scatter(1200)
VALUES = weather(NODES, 12)
PAST = T0 + 8 * HOUR
VIEW = f"/estimate?layout=columns&time={PAST}"


@pytest.fixture
def session(daemon):
    return recorded(daemon, VALUES, NODES)


def begin(daemon, session):
    """Returns a connection on which the map has been asked for."""
    connection = daemon.client(checked=False).connection
    connection.request("GET", session.path + VIEW)
    return connection


def end(connection):
    reply = connection.getresponse()
    body = json.load(reply)
    connection.close()
    return reply.status, body


def test_gateways_are_served_and_the_next_map_has_what_they_brought(daemon, session):
    told = 0
    for _ in range(5):  # a stalled disk may let a map finish first
        connection = begin(daemon, session)
        while not select.select([connection.sock], [], [], 0)[0]:
            node = told % len(NODES)
            session.tell({"node": f"n{node}", "time": PAST + 60 + told, "value": VALUES[8, node]})
            told += 1
        _, first = end(connection)
        if overtook := VALUES.size + told - first["readings"] > 2:
            break
    assert overtook
    second = session.get(VIEW)
    assert second["readings"] == VALUES.size + told
    assert second["mean"][node] != first["mean"][node]


def test_each_of_many_gets_its_own_time(daemon, session):
    def ask(row):
        client = daemon.client(checked=False)
        reply = client.get(f"{session.path}/estimate?layout=columns&time={T0 + row * HOUR}")
        client.close()
        return reply["mean"]

    with ThreadPoolExecutor(4) as pool:
        for row, mean in enumerate(pool.map(ask, range(4))):
            assert abs(VALUES - mean).mean(1).argmin() == row


def test_one_that_a_change_overtakes_is_made_again(daemon, session):
    connection = begin(daemon, session)
    session.get("/next")
    session.patch("/graph", {"retire": ["n0"]})
    status, reply = end(connection)
    assert status == 200
    assert len(reply["mean"]) == len(NODES) + 1 - reply["graph_version"]


def test_one_under_way_survives_a_deletion_and_a_stop(daemon, session):
    connection = begin(daemon, session)
    session.get("/next")
    daemon.delete(session.path)
    assert end(connection)[0] in (200, 404)
    again = recorded(daemon, VALUES, NODES)
    connection = begin(daemon, again)
    again.get("/next")
    daemon.restart()
    assert end(connection)[0] in (200, 503)
