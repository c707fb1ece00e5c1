"""Eight gateways on bad links, with dead and glitching nodes and a daemon that keeps crashing."""

import math
import random

import pytest

from support.session import T0, Session, scatter, smooth

NODES = {node["id"]: node for node in scatter(100, seed=8)}
ROUNDS, ROUND_SECONDS, GATEWAYS, TRIES = 70, 600, 8, 3
LOSS, DEAD, GLITCHES, RESTARTS = 0.2, 0.05, 0.01, 3


def truth(node, now):
    return smooth(NODES[node], (now - T0) / 20_000)


class Run:
    def __init__(self, daemon, seed, faulty):
        self.daemon, self.faulty, self.draw = daemon, faulty, random.Random(seed)
        self.session = Session(daemon.client(checked=False), nodes=list(NODES.values()))
        self.dead = set(self.draw.sample(list(NODES), round(DEAD * len(NODES) * faulty)))
        self.crashes = self.draw.sample(range(ROUNDS), RESTARTS * faulty)
        self.spools = [[] for _ in range(GATEWAYS)]
        self.acknowledged, self.duplicates, self.measured, self.glitches = {}, 0, 0, []

    def happens(self, chance):
        return self.faulty and self.draw.random() < chance

    def over_the_link(self, send):
        """The request may be lost, and so may the reply. Gives up after a few tries."""
        for _ in range(TRIES):
            if not self.happens(LOSS) and (reply := send()) and not self.happens(LOSS):
                return reply
        return None

    def measure(self, node, name, now):
        if node in self.dead:
            return {"node": node, "value": None}
        value = truth(node, now) + self.draw.gauss(0, 0.05)
        self.measured += 1
        if self.faulty and self.measured % round(1 / GLITCHES) == 7:
            value = self.draw.choice([85, -127, 0])
            self.glitches.append(name)
        return {"id": name, "node": node, "value": value, "time": now}

    def flush(self, gateway):
        spool = self.spools[gateway]
        reply = spool and self.over_the_link(
            lambda: self.session.tell(spool, f"?gateway={gateway}")
        )
        if reply:
            assert reply["rejected"] == []
            self.duplicates += reply["duplicates"]
            self.acknowledged |= {r["id"]: r["value"] for r in spool if "id" in r}
            spool.clear()

    def play(self, number):
        now = T0 + ROUND_SECONDS * number
        for gateway, spool in enumerate(self.spools):
            reply = self.over_the_link(lambda g=gateway: self.session.next(str(g), time=now))
            for assignment in reply["assignments"] if reply else ():
                spool.append(self.measure(assignment["node"], f"{gateway}-{number}", now))
        if number in self.crashes:
            self.daemon.kill()
            self.session.client.close()
            self.daemon.start()
        for gateway in range(GATEWAYS):
            self.flush(gateway)
        return self.session.error({node: truth(node, now) for node in NODES})

    def error(self):
        errors = [self.play(number) for number in range(ROUNDS)][ROUNDS // 5 :]
        while any(self.spools):
            for gateway in range(GATEWAYS):
                self.flush(gateway)
        return math.sqrt(sum(error**2 for error in errors) / len(errors))


@pytest.mark.parametrize("seed", [1, 2])
def test_every_acknowledged_reading_is_stored_once_and_the_map_holds(daemon, seed):
    faultless, faulty = Run(daemon, seed, False).error(), Run(daemon, seed, True)
    error = faulty.error()
    print(f"error {error:.3f} against {faultless:.3f} without faults: {error / faultless:.2f}x")
    stored = faulty.session.readings()
    assert sorted((r["id"], r["value"]) for r in stored) == sorted(faulty.acknowledged.items())
    assert faulty.duplicates > 20
    assert faulty.glitches
    assert {r["status"] for r in stored if r["id"] in faulty.glitches} == {"held"}
    blamed = {
        node["id"] for node in faulty.session.get("/nodes")["nodes"] if node["state"] == "dead"
    }
    assert blamed <= faulty.dead
    assert error < 1.3 * faultless
