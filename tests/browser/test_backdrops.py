"""Tiles and site plans under the map."""

import http.server
import math
import struct
import threading
import zlib

import pytest

from support.canvas import find
from support.daemon import sonde

MAGENTA, DIMMED, LEASED = (255, 0, 255), (255, 38, 255), (33, 96, 212)
BARN = {"id": "barn", "lat": 48.40, "lon": -4.48}
FARM = [
    BARN,
    {"id": "gate", "lat": 48.39, "lon": -4.50},
    {"id": "pond", "lat": 48.37, "lon": -4.49},
]


def png(spot, size=256):
    """White, with a magenta square at that pixel."""

    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    def colour(x, y):
        return bytes(MAGENTA) if max(abs(x - spot[0]), abs(y - spot[1])) < 5 else b"\xff" * 3

    rows = b"".join(
        b"\0" + b"".join(colour(x + 0.5, y + 0.5) for x in range(size)) for y in range(size)
    )
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", size, size, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


class TileHandler(http.server.BaseHTTPRequestHandler):
    """Its map has a spot halfway between the barn and the gate."""

    def do_GET(self):
        self.server.asked.append(self.path)
        z, x, y = map(int, self.path.strip("/").split("/"))
        east, south = (
            (180 - 4.49) / 360,
            (1 - math.asinh(math.tan(math.radians(48.395))) / math.pi) / 2,
        )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(png((256 * (east * 2**z - x), 256 * (south * 2**z - y))))

    def log_message(self, *_):
        pass


@pytest.fixture
def tiles():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), TileHandler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def daemon(start_daemon, tiles):
    address = f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}"
    daemon = start_daemon("--map-tiles", address, "--map-credit", "© Surveyors")
    daemon.put("/v1/sessions/farm", {"nodes": FARM})
    daemon.post("/v1/sessions/farm/next", {"candidates": ["barn", "gate"], "count": 2})
    return daemon


def test_tiles_are_loaded_only_when_asked_for_and_lie_in_their_place(page, daemon, tiles):
    page.open("sessions/farm").control("Tiles from 127.0.0.1")
    between = find(page, LEASED)
    assert tiles.asked == []
    page.click("Tiles from 127.0.0.1")
    page.see("© Surveyors")
    page.until(lambda: math.dist(find(page, DIMMED, on_screen=True), between) < 8, "the spot")
    policy = daemon.request("GET", "/").headers["Content-Security-Policy"]
    assert f"img-src 'self' http://127.0.0.1:{tiles.server_port}; " in policy


@pytest.mark.parametrize("address", ["https://example.org/tile.png", "https://a;b/{z}/{x}/{y}"])
def test_a_wrong_address_of_tiles_stops_the_start(tmp_path, address):
    flags = ["--listen", "127.0.0.1:0", "--db", tmp_path / "db", "--map-tiles", address]
    assert "map-tiles must be like" in sonde("serve", *flags, status=1).stderr


def test_a_site_plan_is_laid_under_the_map_by_its_edges(page, daemon, tmp_path):
    (tmp_path / "plan.png").write_bytes(png((64, 96)))
    page.open("sessions/farm/data")
    page.element("[aria-label='Site plan'] input").send_keys(str(tmp_path / "plan.png"))
    for name, text in {"West": "-4,5", "East": "-4.46", "South": "48.37", "North": "48.41"}.items():
        page.type(name, text)
    page.click("Save plan")
    page.see("The site plan is under the map")
    page.click("Map")
    page.until(lambda: math.dist(find(page, DIMMED, on_screen=True), find(page, LEASED)) < 8)
    page.click("Data")
    page.click("Remove plan")
    page.confirm("Remove")
    assert daemon.get("/v1/sessions/farm/site-plan") == {"site_plan": None}
