#!/usr/bin/python3
"""The dashboard in headless Chromium, without a GPU: its first picture, panning, and what ten of
them cost the daemon's ingest. Needs wrk.

usage: tests/bench/dashboard.py [PART...]
"""

import concurrent.futures
import itertools
import random
import statistics
import threading
import time

from service import cpu_seconds, grid, post_load, run_parts, running, side_of, value

from support.browser import Page, start_chromium

PATH, VIEW = "/v1/sessions/s0", "sessions/s0"
WINDOW = 8  # seconds

# Drags the map in a circle, a step each frame, and returns the milliseconds between frames.
DRAG = """
const surface = document.querySelector(".surface"), box = surface.getBoundingClientRect();
const send = (type, angle) => surface.dispatchEvent(new MouseEvent(type, {
  view: window, bubbles: true, buttons: 1,
  clientX: box.x + 300 + 90 * Math.cos(angle), clientY: box.y + 250 + 90 * Math.sin(angle),
}));
const times = [];
send("mousedown", 0);
for (let step = 0; step <= 240; step++) {
  times.push(await new Promise(requestAnimationFrame));
  send("mousemove", step * Math.PI / 60);
}
send("mouseup", 0);
return times.slice(1).map((time, k) => time - times[k]);
"""


def create(daemon, count, located=True):
    """A grid with 500 readings, given by its coordinates or only by its edges."""
    graph, side = {"nodes": grid(count)}, side_of(count)
    if not located:
        pairs = [(i, i - 1) for i in range(count) if i % side]
        pairs += [(i, i - side) for i in range(side, count)]
        graph = {
            "nodes": [{"id": f"n{i}"} for i in range(count)],
            "edges": [{"source": f"n{i}", "target": f"n{j}"} for i, j in pairs],
        }
    daemon.put(PATH, graph)
    some = random.choices(range(count), k=500)
    daemon.post(f"{PATH}/readings", [{"node": f"n{i}", "value": value(i, count)} for i in some])
    while True:  # until the refit is over
        before = cpu_seconds(daemon)
        time.sleep(1)
        if cpu_seconds(daemon) - before < 0.02:
            return


def first_picture(page):
    page.driver.get("about:blank")
    page.devtools("Network.clearBrowserCache")
    return page.open(VIEW).wait_for_map()


def pan(page):
    gaps = page.run(DRAG)
    return f"{1e3 / statistics.mean(gaps):.0f} frames/s (longest {max(gaps):.0f} ms)"


def picture():
    for count, located in [(300, True), *itertools.product((5000, 100_000), (True, False))]:
        with running() as daemon, start_chromium() as driver:
            create(daemon, count, located)
            page = Page(driver, daemon.url)
            first = statistics.median(first_picture(page) for _ in range(5 if count < 1e5 else 1))
            time.sleep(3)
            whole = pan(page)
            page.open(f"{VIEW}?node=n{count // 2 + side_of(count) // 2}").element(".node-panel")
            time.sleep(1)
            print(
                f"{count} nodes {'with' if located else 'without'} coordinates: first picture "
                f"{first:.0f} ms; panning {whole}, at a node {pan(page)}",
                flush=True,
            )
            assert not page.complaints()


def raster():
    """As the page asks for it."""
    for count, cells in ((300, 87), (5000, 200)):
        with running() as daemon:
            create(daemon, count)
            before = cpu_seconds(daemon)
            for _ in range(5):
                daemon.get(f"{PATH}/raster.json?cells={cells}")
            print(f"{count} nodes: {(cpu_seconds(daemon) - before) / 5:.2f} s of CPU a raster")


def record_requests(daemon):
    """What one open dashboard asks for in a window of time: (seconds into it, path)."""
    with start_chromium() as driver:
        page = Page(driver, daemon.url)
        first_picture(page)
        time.sleep(3)
        start = page.run("performance.clearResourceTimings(); return performance.now()")
        time.sleep(WINDOW)
        entries = page.run("return performance.getEntriesByType('resource')")
    return [((e["startTime"] - start) / 1e3, e["name"].removeprefix(daemon.url)) for e in entries]


def replay(daemon, requests, stop):
    """Repeats them from a random point, with no ETag, as if the session never stood still."""
    client, start = daemon.client(checked=False), time.monotonic()
    phase = random.uniform(0, WINDOW)
    for due, path in sorted(((moment + phase) % WINDOW, path) for moment, path in requests):
        if stop.wait(start + due - time.monotonic()):
            break
        status = client.request("GET", path).status
        assert status == 200 or (status == 503 and "/raster" in path)  # only four at once
    client.close()


def watched_rate(daemon, count, requests, dashboards):
    stop = threading.Event()
    with concurrent.futures.ThreadPoolExecutor(10) as pool:
        replays = [pool.submit(replay, daemon, requests, stop) for _ in range(dashboards)]
        rate = post_load(daemon, 1, count, WINDOW)
        stop.set()
    for done in replays:
        done.result()
    return rate


def ingest():
    """The requests are replayed, as ten real browsers would take the daemon's own cores."""
    for count in (300, 5000):
        with running() as daemon:
            create(daemon, count)
            post_load(daemon, 1, count, WINDOW)
            requests = record_requests(daemon)
            runs = {0: [], 10: []}
            for dashboards in (0, 10, 10, 0) * 2:
                runs[dashboards].append(watched_rate(daemon, count, requests, dashboards))
            (alone, alone_cpu), (rate, cpu) = (
                map(statistics.mean, zip(*found, strict=True)) for found in runs.values()
            )
            print(
                f"{count} nodes: {alone:.0f} readings/s alone; with ten dashboards of "
                f"{len(requests) / WINDOW:.1f} requests/s each, {rate / alone:.2f} of that, for "
                f"{cpu / alone_cpu:.2f} times the daemon's CPU a reading",
                flush=True,
            )


if __name__ == "__main__":
    run_parts(__doc__, picture, raster, ingest)
