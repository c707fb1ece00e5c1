"""On a disk that is really full, the daemon starts, and one can read and delete."""

import contextlib
import subprocess
from pathlib import Path

import pytest

from support.daemon import BINARY, Daemon, wait_until
from support.network import T0, create, estimate, reading


@pytest.fixture
def small_disk(tmp_path):
    """A daemon on a file system of 48 MiB, in a mount namespace. `disk` is its folder from here."""
    folder = tmp_path / "disk"
    folder.mkdir()
    script = 'mount -t tmpfs -o size=48m small "$0" && echo mounted && read _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user cannot mount a file system")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        daemon = Daemon(folder, command=(*enter, BINARY, "serve"))
        daemon.disk = Path(f"/proc/{holder.pid}/root{folder}")
        try:
            yield daemon.start()
        finally:
            daemon.finish()


def fill(disk):
    with contextlib.suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while True:
            filler.write(bytes(1 << 20))


def rows(first, count):
    times = range(first, first + count)
    return "time,node,value\n" + "".join(f"{T0 + 60 * t},n{t % 20},{20 + t % 3}\n" for t in times)


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_it_starts_and_makes_room(small_disk, end):
    daemon = small_disk
    kept, large = create(daemon, "kept", readings=30), create(daemon, "large")
    daemon.post(f"{large}/readings", rows(0, 20_000), "text/csv")
    expected = estimate(daemon, kept)
    getattr(daemon, end)()
    fill(daemon.disk)
    daemon.start()
    fill(daemon.disk)
    assert estimate(daemon, kept) == pytest.approx(expected, rel=1e-6)
    assert len(daemon.get(f"{large}/readings?limit=100")["readings"]) == 100
    daemon.delete(large)
    wait_until(lambda: daemon.request("POST", f"{kept}/readings", reading(30)).status == 200)
    assert daemon.restart().get(kept)["readings"] == 31


def test_readings_cannot_take_the_room_that_deleting_needs(small_disk):
    daemon = small_disk
    kept, large = create(daemon, "kept", readings=30), create(daemon, "large")
    daemon.post(f"{large}/readings", rows(0, 20_000), "text/csv")
    fill(daemon.disk)
    first, url = 20_000, f"{large}/readings"
    for count in 5000, 1:
        while daemon.request("POST", url, rows(first, count), "text/csv").status < 300:
            first += count
    daemon.delete(large)
    wait_until(lambda: "event=disk_reserve_spent" in daemon.log)
    table = rows(30, 10_000)
    wait_until(lambda: daemon.request("POST", f"{kept}/readings", table, "text/csv").status == 200)
    assert "event=purge_failed" not in daemon.log


def test_without_a_reserve_it_can_still_be_read(small_disk):
    daemon = small_disk
    path = create(daemon, readings=30)
    expected = estimate(daemon, path)
    daemon.stop()
    (daemon.disk / "sonde.db-reserve").unlink()
    fill(daemon.disk)
    daemon.start()
    assert "event=database_not_shared" in daemon.log
    assert estimate(daemon, path) == pytest.approx(expected, rel=1e-6)
    daemon.post(f"{path}/readings", reading(30), status=503)
    (daemon.disk / "filler").unlink()
    daemon.post(f"{path}/readings", reading(30))
    daemon.kill()
    assert daemon.start().get(path)["readings"] == 31
