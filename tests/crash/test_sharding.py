"""Real HAProxy, with the configuration that is shipped, in front of real daemons."""

import contextlib
import shutil
import socket
import subprocess
import time
import zlib

import pytest

from support.daemon import BINARY, ROOT, Client, environment, sonde, wait_until
from support.load import Load, stored
from support.network import create, estimate

SESSIONS = [f"field-{number * 37}" for number in range(16)]


class Cluster:
    def __init__(self, folder, start_daemon):
        self.folder, self.start_daemon = folder, start_daemon
        self.shards, self.proxies = {}, []
        self.tokens, self.socket = folder / "tokens", folder / "admin.sock"
        made = sonde("token", "create", "ops", "--role", "admin", "--tokens", self.tokens)
        self.token = made.stdout.strip()
        self.listener = socket.create_server(("127.0.0.1", 0))
        (folder / "slots.map").touch()
        shutil.copy(ROOT / "docs/deploy/hold.lua", folder)

    def add_shard(self):
        shard = self.start_daemon("--tokens", self.tokens)
        shard.token = self.token
        self.shards[f"shard{len(self.shards) + 1}"] = shard

    def reload(self):
        """As `systemctl reload haproxy` does: a new process takes over from the old."""
        text = (ROOT / "docs/deploy/haproxy.cfg").read_text().split("backend shard1\n    server")[0]
        for shipped, here in {
            "    user haproxy\n    group haproxy\n": "",
            "/run/haproxy": str(self.folder),
            "/etc/haproxy": str(self.folder),
            "127.0.0.1:7660": f"fd@{self.listener.fileno()}",
        }.items():
            assert shipped in text
            text = text.replace(shipped, here)
        for name, shard in self.shards.items():
            text += f"backend {name}\n    server daemon 127.0.0.1:{shard.port}\n"
        (self.folder / "haproxy.cfg").write_text(text)
        self.socket.unlink(missing_ok=True)
        old = ["-sf", str(self.proxies[-1].pid)] if self.proxies else []
        command = [
            shutil.which("haproxy") or "/usr/sbin/haproxy",
            "-db",
            "-q",
            "-f",
            self.folder / "haproxy.cfg",
            *old,
        ]
        self.proxies.append(subprocess.Popen(command, pass_fds=[self.listener.fileno()]))
        wait_until(lambda: self.socket.exists() or self.proxies[-1].poll())

    def client(self):
        return Client(self.listener.getsockname()[1], None, self.token)

    def rebalance(self, *flags, **options):
        env = {"SONDE_TOKEN": self.token}
        return sonde("rebalance", "--socket", self.socket, *flags, env=env, **options)

    def placement(self):
        """Each session's shard. None may be in two places, or away from its slot."""
        lines = (self.folder / "slots.map").read_text().splitlines()[1:]
        slots = dict(line.split() for line in lines)
        found = [
            (session["id"], name)
            for name, shard in self.shards.items()
            for session in shard.get("/v1/sessions")["sessions"]
        ]
        assert all(
            slots[str(zlib.crc32(session.encode()) % 256)] == name for session, name in found
        )
        return dict(found)

    def stored(self):
        return stored(*(shard.db for shard in self.shards.values()))


@pytest.fixture
def cluster(tmp_path_factory, start_daemon):
    """Two shards with some sessions."""
    cluster = Cluster(tmp_path_factory.mktemp("proxy"), start_daemon)
    try:
        cluster.add_shard()
        cluster.add_shard()
        cluster.reload()
        cluster.client().get("/v1/sessions/any", status=503)
        cluster.rebalance()
        for name in SESSIONS:
            create(cluster.client(), name)
        yield cluster
    finally:
        for proxy in cluster.proxies:
            proxy.kill()
            proxy.wait()
        cluster.listener.close()


class LineProtocolLoad(Load):
    ROUTES = ("/api/v2/write?bucket=", "/api/v2/write?org=o&bucket=", "/write?db=")

    def post(self, client, gateway, session, batch):
        lines = "\n".join(f"m,node={r['node']} value={r['value']!r} {r['time']}" for r in batch)
        route = self.ROUTES[int(batch[0]["node"][-1]) % 3]
        return client.request("POST", f"{route}{session}&precision=s", lines, "text/plain")


def test_shards_come_and_go_without_one_failed_request(cluster):
    before = cluster.placement()
    assert set(before.values()) == {"shard1", "shard2"}
    cluster.add_shard()
    cluster.reload()
    assert "85 of 256 slots" in cluster.rebalance("--dry-run").stderr
    with (
        Load(cluster.client, SESSIONS, retry=False) as posts,
        LineProtocolLoad(cluster.client, SESSIONS, 2, retry=False, first=10**5) as lines,
    ):
        posts.wait_for(50)
        cluster.rebalance()
        grown = cluster.placement()
        cluster.rebalance("--empty", "shard2")
        posts.wait_for(50)
        lines.wait_for(20)

    print(f"the longest wait was {max(posts.slowest, lines.slowest):.3f} s")
    moved = [shard for name, shard in grown.items() if shard != before[name]]
    assert len(moved) >= 3
    assert set(moved) == {"shard3"}
    assert set(cluster.placement().values()) == {"shard1", "shard3"}
    assert cluster.stored() == sorted(posts.acknowledged + lines.acknowledged)
    cluster.reload()  # the map's file says the same
    client = cluster.client()
    counts = [client.get(f"/v1/sessions/{name}")["readings"] for name in SESSIONS]
    assert sum(counts) == len(cluster.stored())
    assert client.get("/shards/shard2/v1/sessions")["sessions"] == []
    assert client.get("/shards/shard2/v1/sessions/field%2D37")["readings"] == counts[1]


def test_a_mover_that_dies_loses_nothing(cluster, chance):
    cluster.add_shard()
    cluster.reload()
    env = environment({"SONDE_TOKEN": cluster.token})
    with Load(cluster.client, SESSIONS) as load:
        for attempt in range(9):
            emptied = f"shard{attempt % 3 + 1}"
            command = [BINARY, "rebalance", "--socket", cluster.socket, "--empty", emptied]
            with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as mover:
                assert b"to move" in mover.stderr.readline()
                time.sleep(chance.random() * 0.3)
                mover.kill()
        cluster.rebalance()
        load.wait_for(100)
    assert len(cluster.placement()) == len(SESSIONS)
    assert cluster.stored() == sorted(load.acknowledged)


def test_a_lost_shard_takes_only_its_own_sessions_and_is_restored(cluster, tmp_path):
    client, lost = cluster.client(), cluster.shards["shard2"]
    with Load(cluster.client, SESSIONS, retry=False) as load:
        load.wait_for(100)
    maps = {name: estimate(client, f"/v1/sessions/{name}") for name in SESSIONS}
    placement = cluster.placement()
    sonde("backup", tmp_path / "copy", "--db", lost.db)
    lost.kill()
    for file in lost.folder.glob("sonde.db*"):
        file.unlink()

    for shard, status in ("shard1", 200), ("shard2", 503):
        name = next(name for name in SESSIONS if placement[name] == shard)
        with contextlib.closing(cluster.client()) as visitor:
            visitor.get(f"/v1/sessions/{name}", status=status)
    assert "shard2" in cluster.rebalance(status=3).stderr

    sonde("restore", tmp_path / "copy", "--db", lost.db)
    lost.start()
    for name in SESSIONS:
        assert estimate(client, f"/v1/sessions/{name}") == pytest.approx(maps[name], rel=1e-6)


def test_a_namesake_on_another_shard_is_left_for_the_operator(cluster):
    name = next(name for name, shard in cluster.placement().items() if shard == "shard1")
    path = create(cluster.shards["shard2"], name, readings=3)
    assert "differs from the one in use" in cluster.rebalance(status=1).stderr
    assert [shard.get(f"{path}/tally")["readings"] for shard in cluster.shards.values()] == [0, 3]


def test_a_session_left_frozen_is_thawed(cluster):
    client, path = cluster.client(), f"/v1/sessions/{SESSIONS[0]}"
    client.put(f"{path}/frozen")
    client.get(path, status=503)
    assert "0 of 256 slots" in cluster.rebalance().stderr
    client.get(path)
