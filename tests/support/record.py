"""A recording with a known truth, and a session's record as arrays."""

import numpy as np

from support.session import T0, Session, scatter

HOUR = 3600
MATRICES = ("mean", "sd", "lower", "upper", "measured", "value")


def weather(nodes, rows, seed=0):
    """Readings by time and node: a daily cycle, patterns that wander, and noise."""
    draw = np.random.default_rng(seed)
    places = np.array([(node["x"], node["y"]) for node in nodes])
    patterns = np.cos(draw.normal(0, 2, (6, 2)) @ places.T + draw.uniform(0, 6.3, (6, 1)))
    strengths = draw.normal(0, 1, (rows, 6))
    for row in range(1, rows):
        strengths[row] = 0.9 * strengths[row - 1] + 0.436 * strengths[row]
    cycle = 2 * np.sin(2 * np.pi * np.arange(rows) / 24)[:, None]
    noise = draw.normal(0, 0.1, (rows, len(nodes)))
    return (15 + cycle + strengths @ patterns + noise).round(2)


def as_table(nodes, values, first=T0, step=HOUR):
    lines = (
        f"{first + step * t}," + ",".join("" if np.isnan(x) else str(x) for x in row)
        for t, row in enumerate(values)
    )
    return "\n".join(["time," + ",".join(node["id"] for node in nodes), *lines]) + "\n"


def as_node_list(nodes):
    return "id,x,y\n" + "".join(f"{node['id']},{node['x']},{node['y']}\n" for node in nodes)


def recorded(client, values, nodes=None, **spec):
    """A session that has imported the values, an hour apart from T0."""
    nodes = nodes or scatter(values.shape[1])
    session = Session(client, nodes=nodes, **spec)
    session.tell(as_table(nodes, values), content_type="text/csv")
    return session


def arrays(record):
    return record | {name: np.array(record[name], float) for name in MATRICES}


def record_of(session, **query):
    """Checking a large reply against its schema would take most of a test's time."""
    contract, session.client.contract = session.client.contract, None
    try:
        return arrays(session.get("/record", **query))
    finally:
        session.client.contract = contract
