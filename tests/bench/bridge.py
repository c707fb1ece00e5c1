#!/usr/bin/python3
"""`sonde bridge` between a real mosquitto and the daemon.

usage: tests/bench/bridge.py speed    durable messages a second
       tests/bench/bridge.py publish  a round of estimates to the broker
       tests/bench/bridge.py loop     sleeping nodes that are steered by downlinks
"""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import sleepers
from support.daemon import Daemon, wait_until
from support.mqtt import Bridge, Broker, Peer
from support.session import T0, Session, scatter, smooth


@contextlib.contextmanager
def bridged(*flags, **settings):
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        daemon, broker = Daemon(Path(name, "daemon")).start(), Broker(Path(name)).start()
        stack.callback(daemon.stop)
        stack.callback(broker.stop)
        session = Session(daemon.client(checked=False), **settings)
        bridge = Bridge(Path(name, "bridge"), daemon, session.name, "--broker", broker.url, *flags)
        stack.callback(bridge.stop)
        peer = stack.enter_context(contextlib.closing(Peer(broker)))
        yield daemon, session, bridge.start(), peer


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / 100


def speed(count, policy, messages=20_000):
    """The broker holds them all for the bridge, so that the publisher takes none of the time."""
    nodes, draw = scatter(count), np.random.default_rng(0)
    settings = {"nodes": nodes, "clock": "wall", "node_defaults": {"report_on_change": policy}}
    with bridged("--topic", "a/{node}", **settings) as parts:
        daemon, session, bridge, peer = parts
        bridge.stop()
        first = time.time() - messages
        for k in range(messages):
            node = nodes[k % count]
            value = smooth(node, k / count / 50) + draw.normal(0, 0.03)
            peer.publish(f"a/{node['id']}", {"value": value, "time": first + k})
        began, spent = time.monotonic(), cpu_seconds(daemon.process)
        bridge.start()

        def done():
            time.sleep(0.05)
            return session.get("/readings", cursor=messages - 1)["readings"]

        wait_until(done)
        rate, each = messages / (time.monotonic() - began), 1e6 / messages
        print(
            f"{count:5} nodes{', on change' if policy else ''}: "
            f"{rate:6.0f} QoS 1 messages a second; CPU for each: "
            f"bridge {each * cpu_seconds(bridge.process):.0f} µs, "
            f"daemon {each * (cpu_seconds(daemon.process) - spent):.0f} µs"
        )


def publish(count, rounds=5):
    """With announcements to Home Assistant, which only the first round has to send."""
    nodes = scatter(count)
    flags = "--publish", "b/{node}", "--discovery", "homeassistant", "--publish-interval", 2
    with bridged("--topic", "a/{node}", *flags, nodes=nodes) as (_, session, bridge, peer):
        session.tell([{"node": n["id"], "value": smooth(n), "time": T0} for n in nodes[:500]])
        last = f"b/{nodes[-1]['id']}"
        peer.listen(last)
        wait_until(lambda: peer.on(last))
        spent = cpu_seconds(bridge.process)
        wait_until(lambda: len(peer.on(last)) > rounds)
        each = (cpu_seconds(bridge.process) - spent) / rounds
        print(f"{count:5} nodes: {1e3 * each:.0f} ms of the bridge's CPU a round")


def loop(name, target, interval, gain=lambda _: 1, days=4, count=16):
    for seed in range(2):
        draw = np.random.default_rng(seed)
        weather = sleepers.Weather(count, days, draw, gain)
        flags = "--source", "ttn", "--downlink", "dragino"
        settings = {"nodes": weather.nodes, "unit": "°C", "stop": {"target_sd": target}}
        with bridged(*flags, **settings) as (_, session, _, peer):
            outcome = sleepers.run(session, peer, weather, draw, interval)
        late = sum(now > T0 + sleepers.DAY for now in outcome.uplinks) / count / (days - 1)
        downlinks = sum(len(each.downlinks) for each in outcome.sleepers) / count / days
        print(
            f"{name:22} error over target {outcome.error(sleepers.DAY) / target:.2f}, "
            f"uplinks a day {late:.0f} of {sleepers.DAY / interval:.0f}, "
            f"downlinks a day {downlinks:.1f}, at most {outcome.most_daily_downlinks()}",
            flush=True,
        )


if sys.argv[1:] == ["speed"]:
    for size in 20, 200, 2000, 20_000:
        speed(size, None)
    for size in 200, 5000:
        speed(size, {"delta": 0.05, "sample_interval": size, "heartbeat": 86400})
elif sys.argv[1:] == ["publish"]:
    for size in 2000, 20_000:
        publish(size)
elif sys.argv[1:] == ["loop"]:
    loop("too keen", 0.5, 1200)
    loop("too slow", 0.35, 4 * 3600)
    loop("livelier from day 3", 0.5, 1200, lambda since: 1 + (since > 2 * sleepers.DAY))
else:
    sys.exit(__doc__)
