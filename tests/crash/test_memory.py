"""Under a cap on memory, work that does not fit is refused, and the daemon lives."""

import json
import re
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from support.daemon import wait_until
from support.network import T0, create, reading

pytestmark = pytest.mark.unsanitized
MIB = 1 << 20
LARGE = '/v1/sessions/large?settings={"clock":"data"}'


def held(daemon, name):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(rf"{name}:\s*(\d+)", status)[1]) << 10


def leave(daemon, mebibytes):
    """Lets the daemon map so much more, or with None any amount."""
    used = held(daemon, "VmData")
    limit = resource.RLIM_INFINITY if mebibytes is None else used + mebibytes * MIB
    before, _ = resource.prlimit(
        daemon.process.pid, resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY)
    )
    if before == resource.RLIM_INFINITY:
        time.sleep(0.06)  # the daemon trusts its last measurement of the room for 50 ms


def metric(daemon, name):
    return float(re.search(rf"(?m)^sonde_{name} (\S+)$", daemon.get("/metrics"))[1])


def points(count):
    places = np.random.default_rng(0).random((count, 2))
    return "id,x,y\n" + "".join(f"n{i},{x:.5f},{y:.5f}\n" for i, (x, y) in enumerate(places))


def edges(count):
    steps = range(1, 60, 3)
    return "source,target\n" + "".join(
        f"n{i},n{(i + k) % count}\n" for i in range(count) for k in steps
    )


def history(nodes, rows):
    draw = np.random.default_rng(1)
    values = (np.sin(np.arange(rows) / 4)[:, None] + draw.random((rows, nodes))).round(2)
    lines = [f"{T0 + 3600 * t}," + ",".join(map(str, row)) for t, row in enumerate(values)]
    return "\n".join(["time," + ",".join(f"n{i}" for i in range(nodes)), *lines])


def many_readings(count):
    return json.dumps(
        [{"node": f"n{k % 20}", "value": k % 7, "time": T0 + k} for k in range(count)]
    )


def just_enough(daemon, *request):
    """Sends it with ever more memory until it is let in, which is then barely enough."""
    client, refusals = daemon.client(checked=False), 0
    for room in range(24, 1000, 12):
        leave(daemon, room)
        reply = client.request(*request)
        if reply.status != 503:
            break
        assert "memory is short: this may take" in reply.json["detail"]
        refusals += 1
    client.close()
    leave(daemon, None)
    assert reply.status // 100 == 2, reply.body
    return refusals


@pytest.mark.parametrize(
    ("graph", "nodes", "rows"), [(points, 15_000, 1), (edges, 8000, 1), (points, 700, 40)]
)
def test_what_is_let_in_fits(daemon, graph, nodes, rows):
    path = LARGE.partition("?")[0]
    assert just_enough(daemon, "PUT", LARGE, graph(nodes), "text/csv") > 0
    just_enough(daemon, "POST", f"{path}/readings", history(700, rows), "text/csv")
    daemon.restart()
    for view in "next?count=20", "estimate", "plan?readings_per_day=99", "graph", "sources":
        just_enough(daemon, "GET", f"{path}/{view}")
    just_enough(daemon, "PATCH", f"{path}/graph", {"retire": ["n5"]})
    assert daemon.get(path)["node_count"] == nodes - 1


def test_several_quantities_fit_in_what_they_claim(daemon):
    path, names = LARGE.partition("?")[0], "abc"
    daemon.put(LARGE, points(300), "text/csv")
    just_enough(daemon, "PATCH", path, {"quantities": {name: {} for name in names}})
    for name in names:
        just_enough(daemon, "POST", f"{path}/readings?quantity={name}", history(300, 8), "text/csv")
    daemon.restart()
    assert just_enough(daemon, "GET", f"{path}/next?count=20") > 0
    just_enough(daemon, "GET", f"{path}/plan?readings_per_day=99")
    just_enough(daemon, "PATCH", f"{path}/graph", {"retire": ["n5"]})


def claimed_and_used(daemon, view):
    """In MiB: the greatest claim that was refused on the way up, and the peak once it is let in."""
    client, claimed, room = daemon.client(checked=False), 0, 24
    while True:
        leave(daemon, room)
        time.sleep(0.06)  # for which the daemon trusts its last look at the memory
        Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")  # forgets the peak
        before = held(daemon, "VmRSS")
        reply = client.request("GET", view)
        if reply.status != 503:
            break
        wanted, free = map(int, re.findall(r"\d+", reply.json["detail"]))
        claimed, room = max(claimed, wanted), room + max(wanted - free, 4)
    client.close()
    leave(daemon, None)
    assert reply.status == 200, reply.body
    return claimed, (held(daemon, "VmHWM") - before) / MIB


@pytest.mark.parametrize(("nodes", "rows"), [(8, 2000), (40, 200), (1000, 24)])
def test_smoothing_takes_no_more_than_it_claims(start_daemon, nodes, rows):
    """Large blocks go back to the system when they are freed, so each use of one shows."""
    daemon = start_daemon(env={"MALLOC_MMAP_THRESHOLD_": "65536"})
    path = LARGE.partition("?")[0]
    daemon.put(LARGE, points(nodes), "text/csv")
    daemon.post(f"{path}/readings", history(nodes, rows), "text/csv")
    past = T0 + 1800 * rows
    study = f"record.csv?from={past}&to={past + 1}"
    for view in study, f"estimate?time={past}", "record.csv":
        claimed, used = claimed_and_used(daemon, f"{path}/{view}")
        assert used < claimed, view
        daemon.get(f"{path}/{study}")  # one that was made while memory was short is not kept


def test_the_map_under_bands_fits(daemon):
    """It claims as much whether the nodes share a policy or each has its own."""
    count = 6000
    policy = {"report_on_change": {"delta": 0.5, "sample_interval": 60, "heartbeat": 3600}}
    values = np.random.default_rng(0).random(count)
    sent = [{"node": f"n{i}", "value": value, "time": T0} for i, value in enumerate(values)]
    ways = {
        "shared": ("", {"node_defaults": policy}),
        "own": ("/nodes", [{"id": f"n{i}", **policy} for i in range(count)]),
    }
    claims = []
    for name, (route, change) in ways.items():
        path = f"/v1/sessions/{name}"
        daemon.put(f"{path}?{LARGE.partition('?')[2]}", points(count), "text/csv")
        daemon.patch(path + route, change)
        daemon.post(f"{path}/readings", sent)
        daemon.post(f"{path}/next", {"count": 0, "time": T0 + 1800})
        daemon.restart()
        assert just_enough(daemon, "GET", f"{path}/estimate") > 0
        claims.append(claimed_and_used(daemon, f"{path}/estimate?time={T0 + 1900}")[0])
    assert claims[1] == pytest.approx(claims[0], abs=2)


def test_rasters_points_and_placements_fit(daemon):
    path = LARGE.partition("?")[0]
    daemon.put(LARGE, points(1200), "text/csv")
    daemon.post(f"{path}/readings", history(200, 1), "text/csv")
    assert just_enough(daemon, "GET", f"{path}/raster.json?cells=400&threshold=0") > 0
    just_enough(daemon, "POST", f"{path}/estimate", {"points": [{"x": 0.5, "y": 0.5}] * 20_000})
    just_enough(daemon, "POST", f"{path}/placement", {"add": 1, "remove": 1})


def test_valid_json_is_never_the_senders_fault(daemon):
    path = create(daemon)
    assert just_enough(daemon, "POST", f"{path}/readings", many_readings(100_000)) > 3
    assert daemon.get(path)["readings"] == 100_000


def test_a_long_feed_message_fits(daemon):
    path = create(daemon)
    lines = "".join(f"a,node=n{k % 20} value={k % 7} {T0 + k}\n" for k in range(250_000))
    just_enough(daemon, "POST", "/api/v2/write?bucket=field&precision=s", lines, "text/plain")
    assert daemon.get(path)["readings"] == 250_000


def test_a_job_that_does_not_fit_fails_alone(daemon):
    path = LARGE.partition("?")[0]
    daemon.put(LARGE, points(900), "text/csv")
    daemon.post(f"{path}/readings", history(900, 30), "text/csv")
    leave(daemon, 200)
    daemon.post(f"{path}/learning", {"iterations": 2})
    wait_until(lambda: daemon.get(f"{path}/learning/1")["state"] not in ("queued", "running"))
    assert "memory is short" in str(daemon.get(f"{path}/learning/1"))
    daemon.get(f"{path}/estimate")


def test_others_go_on_and_deleting_always_works(daemon):
    path = create(daemon, readings=30)
    leave(daemon, 60)
    daemon.put(LARGE, points(100_000), "text/csv", status=503)

    def post(number):
        client = daemon.client()
        for k in range(10):
            client.post(f"{path}-{number}/readings", reading(k))
        client.close()

    for number in range(4):
        create(daemon, f"field-{number}")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(post, range(4)))
    leave(daemon, 4)
    daemon.delete(path)
    leave(daemon, None)


def test_idle_sessions_give_way(daemon):
    for name in "abc":
        daemon.put(f"/v1/sessions/{name}", points(20_000), "text/csv")
    leave(daemon, 80)
    daemon.put(LARGE, points(20_000), "text/csv")
    assert metric(daemon, "unloads_total") > 0


def test_the_budget_counts_bodies(start_daemon):
    daemon = start_daemon("--memory", 64)
    daemon.put(LARGE, points(25_000), "text/csv")
    path = create(daemon)
    assert metric(daemon, "unloads_total") == 0
    refusal = daemon.post(f"{path}/readings", many_readings(130_000), status=413)
    assert "may take 64" in refusal["detail"]
    daemon.post(f"{path}/readings", many_readings(90_000))
    assert metric(daemon, "unloads_total") == 1
