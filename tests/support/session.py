"""A small network with a known field, and one session of it as a client sees it."""

import itertools
import math
import random
from datetime import datetime
from urllib.parse import urlencode

T0 = 1_700_006_400  # midnight UTC
_names = (f"s{number}" for number in itertools.count())


def scatter(count, seed=3):
    draw = random.Random(seed).random
    return [{"id": f"n{i}", "x": draw(), "y": draw()} for i in range(count)]


def smooth(node, shift=0.0):
    return 20 + math.sin(3 * node["x"] + shift) + math.cos(4 * node["y"] - shift)


NODES = scatter(40)
IDS = [node["id"] for node in NODES]
_noise = random.Random(4)
FIELD = {node["id"]: smooth(node) + _noise.gauss(0, 0.03) for node in NODES}


def survey(ids=IDS[:25], time=T0, offset=0.0):
    return [
        {"id": f"{time}-{node}", "node": node, "value": FIELD[node] + offset, "time": time}
        for node in ids
    ]


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


class Session:
    """By default on NODES, under the data clock."""

    def __init__(self, client, name=None, **spec):
        self.client, self.name = client, name or next(_names)
        self.path = f"/v1/sessions/{self.name}"
        self.created = client.put(self.path, {"nodes": NODES, "clock": "data", **spec})

    def get(self, view="", **query):
        return self.client.get(f"{self.path}{view}" + (f"?{urlencode(query)}" if query else ""))

    def post(self, view, body=None, *arguments, **options):
        return self.client.post(f"{self.path}{view}", body, *arguments, **options)

    def patch(self, view, body, **options):
        return self.client.patch(f"{self.path}{view}", body, **options)

    def tell(self, readings, query="", **options):
        return self.post(f"/readings{query}", readings, **options)

    def next(self, gateway="g", **request):
        return self.post("/next", {"gateway": gateway, **request})

    def ask(self, gateway="g", **request):
        return [assignment["node"] for assignment in self.next(gateway, **request)["assignments"]]

    def sample(self, time, gateway="g", field=FIELD, **request):
        """Asks, and answers from the field. Returns the nodes."""
        nodes = self.ask(gateway, time=time, **request)
        readings = [
            {"node": n, "value": field[n] + 1e-6 * (time - T0), "time": time} for n in nodes
        ]
        self.tell(readings, f"?gateway={gateway}")
        return nodes

    def estimate(self, **query):
        return {node["id"]: node for node in self.get("/estimate", **query)["nodes"]}

    def error(self, field=FIELD, offset=0.0, **query):
        estimate = self.estimate(**query)
        squares = [(estimate[node]["mean"] - field[node] - offset) ** 2 for node in field]
        return math.sqrt(sum(squares) / len(squares))

    def node(self, node):
        return self.get("/nodes", node=node)["nodes"][0]

    def gateway(self, name):
        return next(g for g in self.get("/gateways")["gateways"] if g["name"] == name)

    def readings(self, **query):
        return self.get("/readings", limit=10000, **query)["readings"]

    def problems(self):
        return {problem["kind"] for problem in self.get()["problems"]}

    def events(self, kind):
        return [e["detail"] for e in self.get("/events")["events"] if e["kind"] == kind]
