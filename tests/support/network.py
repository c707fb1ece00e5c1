"""A small network with a smooth field, for tests in which the numbers do not matter."""

import math

T0 = 1_700_000_000
NODES = [{"id": f"n{i}", "x": i % 5, "y": i // 5} for i in range(20)]


def reading(number, **more):
    """The nodes take turns, a minute apart."""
    node = NODES[number % len(NODES)]
    value = 20 + math.sin(node["x"] / 2) + node["y"] / 3 + 0.05 * math.sin(number * 12.9)
    return {
        "id": f"r{number}",
        "node": node["id"],
        "value": value,
        "time": T0 + 60 * number,
        **more,
    }


def create(client, name="field", readings=0, **spec):
    """Returns the session's path."""
    path = f"/v1/sessions/{name}"
    client.put(path, {"nodes": NODES, "clock": "data", **spec})
    if readings:
        client.post(f"{path}/readings", [reading(number) for number in range(readings)])
    return path


def estimate(client, path):
    return [
        x for node in client.get(f"{path}/estimate")["nodes"] for x in (node["mean"], node["sd"])
    ]
