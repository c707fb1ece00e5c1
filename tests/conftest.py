"""Fixtures for the tests that drive the real program, which is build/sonde or $SONDE."""

import contextlib
import itertools

import pytest

pytest.register_assert_rewrite("support")

from support.daemon import Daemon  # noqa: E402


@pytest.fixture
def start_daemon(tmp_path):
    """Starts daemons with the given flags. Each must stop cleanly when the test ends."""
    numbers = itertools.count()
    with contextlib.ExitStack() as running:

        def start(*flags, folder=None, **options):
            daemon = Daemon(folder or tmp_path / f"daemon{next(numbers)}", *flags, **options)
            running.callback(daemon.finish)
            return daemon.start()

        yield start


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=10, help="how often to kill the loaded daemon")
    parser.addoption("--soak", type=int, default=36, help="rounds of steady use")
    parser.addoption("--requests", type=int, default=25, help="generated for each operation")
    parser.addoption("--seed", type=int, default=1, help="of the fault tests")
