import ctypes
import mmap
import random
import subprocess
from pathlib import Path

import pytest


class Orders(ctypes.Structure):
    """As in saboteur.c."""

    _fields_ = [
        (name, ctypes.c_long) for name in ("clock_shift", "passed", "error", "spared", "failed")
    ]


@pytest.fixture(scope="session")
def saboteur(tmp_path_factory):
    library = tmp_path_factory.mktemp("saboteur") / "saboteur.so"
    source = Path(__file__).with_name("saboteur.c")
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


@pytest.fixture
def chance(request):
    return random.Random(request.config.getoption("--seed"))
