"""Fixtures for the tests that drive the real program, which is build/sonde or $SONDE."""

import contextlib
import ctypes
import itertools
import mmap
import subprocess
from pathlib import Path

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


class Orders(ctypes.Structure):
    """As in crash/saboteur.c."""

    _fields_ = [
        (name, ctypes.c_long) for name in ("clock_shift", "passed", "error", "spared", "failed")
    ]


@pytest.fixture(scope="session")
def saboteur(tmp_path_factory):
    library = tmp_path_factory.mktemp("saboteur") / "saboteur.so"
    source = Path(__file__).parent / "crash/saboteur.c"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", library], check=True)
    return library


@pytest.fixture
def start_sabotaged(start_daemon, saboteur, tmp_path):
    """Starts a daemon whose disk and clock obey its `orders`. Add to `orders.passed` for days."""
    path = tmp_path / "orders"
    path.write_bytes(bytes(Orders()))
    env = {"LD_PRELOAD": saboteur, "SABOTAGE": path, "ASAN_OPTIONS": "verify_asan_link_order=0"}
    with path.open("r+b") as file:
        orders = Orders.from_buffer(mmap.mmap(file.fileno(), 0))

    def start(*flags):
        daemon = start_daemon(*flags, env=env)
        daemon.orders = orders
        return daemon

    yield start
    orders.error = 0


@pytest.fixture
def sabotaged(start_sabotaged):
    return start_sabotaged()


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=10, help="how often to kill the loaded daemon")
    parser.addoption("--soak", type=int, default=36, help="rounds of steady use")
    parser.addoption("--requests", type=int, default=25, help="generated for each operation")
    parser.addoption("--seed", type=int, default=1, help="of the fault tests")
