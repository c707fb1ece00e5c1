import contextlib

import pytest

from support.mqtt import Bridge, Broker, Peer


@pytest.fixture
def broker(tmp_path):
    server = Broker(tmp_path).start()
    yield server
    server.stop()


@pytest.fixture
def peer(broker):
    with contextlib.closing(Peer(broker)) as client:
        yield client


@pytest.fixture
def start_bridge(daemon, tmp_path):
    """Starts bridges of a session. Each must stop cleanly when the test ends."""
    with contextlib.ExitStack() as running:

        def start(session, *flags, until="event=connected", env=None):
            bridge = Bridge(tmp_path / "bridge", daemon, session.name, *flags, env=env)
            running.callback(bridge.stop)
            return bridge.start(until)

        yield start


@pytest.fixture
def join(start_bridge, broker):
    return lambda session, *flags, **more: start_bridge(
        session, "--broker", broker.url, *flags, **more
    )
