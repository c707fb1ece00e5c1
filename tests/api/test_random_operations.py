"""Whatever is done to a session, in any order, its counts agree with its readings, and a kill
changes nothing that a client can see."""

import collections
import random

import pytest

from support.session import FIELD, NODES, T0, Session

NETWORK = {node["id"]: node for node in NODES[:14]}


class Operator:
    def __init__(self, daemon, seed):
        self.draw, self.now, self.sent = random.Random(seed), T0, []
        self.session = Session(
            daemon.client(checked=False), nodes=list(NETWORK.values()), valid_range={"min": -50}
        )
        self.present = set(NETWORK)

    def reading(self, node=None):
        node = node or self.draw.choice(list(NETWORK))
        value = FIELD[node] + self.draw.gauss(0, 0.1)
        odd = self.draw.choices([value, value + 40, -127, None], [20, 2, 1, 1])[0]
        late = self.draw.choice([0, 0, 0, 900])
        self.sent.append(
            {"id": str(len(self.sent)), "node": node, "value": odd, "time": self.now - late}
        )
        return self.sent[-1]

    def post(self):
        self.now += self.draw.choice([0, 60, 600])
        self.session.tell(
            [self.reading() for _ in range(self.draw.choice([1, 1, 5, 30]))], "?gateway=a"
        )

    def resend(self):
        again = [reading for reading in self.sent[-20:] if reading["value"] is not None]
        assert self.session.tell(again)["duplicates"] == len(again)

    def sample(self):
        gateway = self.draw.choice("abc")
        nodes = self.session.ask(gateway, count=self.draw.randint(1, 4), time=self.now)
        self.session.tell([self.reading(node) for node in nodes[1:]], f"?gateway={gateway}&next=1")

    def revise(self):
        which = {"node": self.draw.choice(list(NETWORK)), "from": self.now - 2000}
        self.session.post(self.draw.choice(["/retract", "/restore", "/accept"]), which)

    def change_graph(self):
        node = self.draw.choice(list(NETWORK))
        retire = node in self.present and len(self.present) > 8
        self.session.patch("/graph", {"retire": [node]} if retire else {"nodes": [NETWORK[node]]})
        (self.present.remove if retire else self.present.add)(node)

    def change_node(self):
        flag = self.draw.choice(["disabled", "forced"])
        node = self.draw.choice(sorted(self.present))
        self.session.patch("/nodes", {"id": node, flag: self.draw.random() < 0.4})

    def act(self):
        acts = [
            self.post,
            self.sample,
            self.resend,
            self.revise,
            self.change_graph,
            self.change_node,
        ]
        self.draw.choices(acts, [8, 8, 1, 1, 1, 1])[0]()

    def check_counts(self):
        stored, status = self.session.readings(), self.session.get()
        assert [r["id"] for r in stored] == [r["id"] for r in self.sent if r["value"] is not None]
        kept = [reading for reading in stored if reading["status"] != "retracted"]
        assert status["readings"] == len(kept)
        assert status["held"] == sum(reading["status"] != "in_map" for reading in kept)
        at_node = collections.Counter(reading["node"] for reading in kept)
        nodes = self.session.get("/nodes")["nodes"]
        assert {n["id"]: n["readings"] for n in nodes} == {n: at_node[n] for n in self.present}
        leases = [node for g in self.session.get("/gateways")["gateways"] for node in g["leases"]]
        assert sorted(leases) == sorted(node["id"] for node in nodes if "leased_to" in node)

    def visible(self):
        estimate = self.session.get("/estimate", layout="columns")
        leases = [gateway["leases"] for gateway in self.session.get("/gateways")["gateways"]]
        return self.session.get("/nodes"), leases, estimate["mean"] + estimate["sd"]


@pytest.mark.parametrize("seed", range(3))
def test_counts_agree_and_a_kill_changes_nothing(daemon, seed):
    operator = Operator(daemon, seed)
    for _ in range(5):
        for _ in range(25):
            operator.act()
        operator.check_counts()
        *before, numbers = operator.visible()
        daemon.kill()
        operator.session.client.close()
        daemon.start()
        assert operator.visible() == (*before, pytest.approx(numbers, rel=1e-7))
