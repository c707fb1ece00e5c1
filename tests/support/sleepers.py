"""Class A nodes that obey Dragino's command, behind a network server like The Things Stack."""

import base64
import heapq
import time
from dataclasses import dataclass, field

import numpy as np

from support.daemon import PATIENCE
from support.mqtt import ttn_uplink
from support.session import T0

DAY, STEP = 86400, 300


class Weather:
    """A daily cycle, and smooth patterns that wander over hours. `gain(t)` scales those."""

    def __init__(self, count, days, draw, gain=lambda _: 1):
        places = draw.random((count, 2))
        self.nodes = [{"id": f"n{i}", "x": x, "y": y} for i, (x, y) in enumerate(places)]
        self.times = T0 + STEP * np.arange(days * DAY // STEP + 1)
        shapes = np.cos(places @ draw.normal(0, 2.5, (2, 8)) + draw.uniform(0, 6.3, 8))
        keep, state, rows = np.exp(-STEP / (8 * 3600)), draw.normal(size=8), []
        for now in self.times:
            state = keep * state + gain(now - T0) * np.sqrt(1 - keep**2) * draw.normal(size=8)
            rows.append(15 + 2 * np.sin(2 * np.pi * now / DAY) + 0.5 * shapes @ state)
        self.rows = np.array(rows)

    def at(self, now):
        index, part = divmod((now - T0) / STEP, 1)
        return (1 - part) * self.rows[int(index)] + part * self.rows[int(index) + 1]


@dataclass
class Sleeper:
    interval: float
    counter: int = 0
    queued: bytes | None = None
    downlinks: list[float] = field(default_factory=list)
    slept: list[float] = field(default_factory=list)  # its interval before each uplink


@dataclass
class Outcome:
    errors: list[tuple[float, float]]  # time, and mean square over the nodes
    uplinks: list[float]
    sleepers: list[Sleeper]

    def error(self, since=0):
        return np.sqrt(np.mean([square for now, square in self.errors if now >= T0 + since]))

    def most_daily_downlinks(self):
        return max(
            sum(start <= other < start + DAY for other in sleeper.downlinks)
            for sleeper in self.sleepers
            for start in sleeper.downlinks
        )


def run(session, peer, weather, draw, interval=1200, loss=0.15):
    """Each uplink and each downlink is lost with that chance. A command goes down after the
    uplink that follows the one which it answers. The map is scored every half hour."""
    sleepers = [Sleeper(interval) for _ in weather.nodes]
    outcome = Outcome([], [], sleepers)

    def queue(topic, message):
        sleeper = sleepers[int(topic.split("/")[3][1:])]
        sleeper.queued = base64.b64decode(message["downlinks"][0]["frm_payload"])

    peer.on_message = queue
    peer.listen("v3/a/devices/+/down/replace")
    events = [(T0 + interval * draw.random(), i) for i in range(len(sleepers))] + [(T0 + 1800, -1)]
    heapq.heapify(events)
    heard = 0
    while (event := heapq.heappop(events))[0] < weather.times[-1]:
        now, i = event
        if i < 0:
            means = session.get("/estimate", time=now, layout="columns")["mean"]
            outcome.errors.append((now, np.mean((means - weather.at(now)) ** 2)))
            heapq.heappush(events, (now + 1800, i))
            continue
        sleeper = sleepers[i]
        sleeper.counter += 1
        sleeper.slept.append(sleeper.interval)
        outcome.uplinks.append(now)
        if draw.random() > loss:
            command, sleeper.queued = sleeper.queued, None
            if command:
                sleeper.downlinks.append(now)
            if command and draw.random() > loss:
                assert (len(command), command[0]) == (4, 1)
                sleeper.interval = int.from_bytes(command[1:], "big")
            value = round(weather.at(now)[i] + draw.normal(0, 0.05), 2)
            message = ttn_uplink(f"n{i}", now, sleeper.counter, temperature=value)
            peer.publish(f"v3/a/devices/n{i}/up", message, qos=0)
            deadline = time.monotonic() + PATIENCE
            while not session.get("/readings", cursor=heard)["readings"]:
                assert time.monotonic() < deadline
                time.sleep(0.001)
            heard += 1
        heapq.heappush(events, (now + sleeper.interval * draw.normal(1, 0.002), i))
    return outcome
