"""sonde gateway, against the real daemon and over a link that loses messages."""

import contextlib
import http.server
import itertools
import subprocess
import threading

import pytest

from support.daemon import BINARY, PATIENCE, environment, wait_until

SESSION = "/v1/sessions/s"
NODES = [{"id": str(i), "x": i, "y": 0} for i in range(8)]


@pytest.fixture
def gateway(daemon, tmp_path):
    """The arguments that every run shares."""
    daemon.put(SESSION, {"nodes": NODES})
    return ["gateway", "s", "--name", "g", "--spool", tmp_path / "spool", "--interval", "0"]


def stored(daemon):
    return daemon.get(f"{SESSION}/readings?limit=1000")["readings"]


def spooled(tmp_path):
    return list(tmp_path.glob("spool/g@s/*.json"))


@contextlib.contextmanager
def running(daemon, *arguments):
    env = environment({"SONDE_URL": daemon.url})
    with subprocess.Popen(
        [BINARY, *arguments], env=env, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def lossy_link(daemon, fates):
    """A proxy that treats each request as the next of `fates` says."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body, fate = self.rfile.read(int(self.headers["Content-Length"])), next(fates)
            if fate == "lose request":
                return
            key = {name: value for name, value in self.headers.items() if name == "Idempotency-Key"}
            with contextlib.closing(daemon.client()) as client:
                reply = (
                    client.request("POST", self.path, body, headers=key)
                    if fate != "portal"
                    else None
                )
            if fate != "lose reply":
                self.send_response(reply.status if reply else 200)
                self.end_headers()
                self.wfile.write(reply.body if reply else b"<p>Sign in to this network</p>")

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_it_measures_what_is_asked_until_the_session_is_done(daemon, gateway, tmp_path):
    daemon.patch(SESSION, {"stop": {"max_readings": 5}})
    daemon.sonde(*gateway, "--until-done", "--", "printf", "warming up\\n%s.5\\n\\n")
    assert [(r["value"] - int(r["node"]), r["gateway"]) for r in stored(daemon)] == [(0.5, "g")] * 5
    assert not spooled(tmp_path)


def test_it_keeps_to_the_nodes_within_reach(daemon, gateway):
    daemon.sonde(
        *gateway, "--node", "2", "--node", "5", "--count", "2", "--limit", "3", "--", "echo"
    )
    nodes = [r["node"] for r in stored(daemon)]
    assert (len(nodes), set(nodes)) == (3, {"2", "5"})


def test_the_id_is_one_argument_and_the_token_stays_behind(daemon, tmp_path):
    name = "a b; $(exit 7) '\"*"
    daemon.require_tokens().put(SESSION, {"nodes": [{"id": name}]})
    token = {"SONDE_TOKEN": daemon.create_token("north", "gateway")}
    script = 'test "$1" = "$SONDE_NODE" && test "$2" = last && echo "${#1}$SONDE_TOKEN"'
    command = ["--", "sh", "-c", script, "sh", "{}", "last"]
    daemon.sonde("gateway", "s", "--spool", tmp_path, "--limit", "1", *command, env=token)
    assert [(r["value"], r["gateway"]) for r in stored(daemon)] == [(len(name), "north")]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo 1; exit 3", "status 3"),
        ("echo nan", "'nan'"),
        (":", "nothing"),
        ("sleep 600", "took over"),
    ],
)
def test_anything_but_a_number_is_a_failure(daemon, gateway, script, cause):
    timeout = "0.2" if "sleep" in script else "60"
    done = daemon.sonde(*gateway, "--limit", "1", "--timeout", timeout, "--", "sh", "-c", script)
    assert cause in done.stdout
    state = daemon.get(f"{SESSION}/gateways")["gateways"][0]
    assert (state["failures"], state["readings"]) == (1, 0)


def test_a_missing_command_is_not_blamed_on_a_node(daemon, gateway, tmp_path):
    assert "absent" in daemon.sonde(*gateway, "--", tmp_path / "absent", status=1).stderr
    assert daemon.get(f"{SESSION}/gateways")["gateways"][0]["failures"] == 0


def test_lost_requests_and_replies_lose_and_repeat_nothing(daemon, gateway):
    fates = itertools.cycle(["lose reply", "pass", "portal", "pass", "lose request", "pass"])
    with lossy_link(daemon, fates) as url:
        script = 'test "$0" != 3 && echo "$0"'
        done = daemon.sonde(
            *gateway, "--url", url, "--count", "2", "--limit", "10", "--", "sh", "-c", script
        )
    lines = [line.split("\t") for line in done.stdout.splitlines()]
    assert [r["node"] for r in stored(daemon)] == [node for node, _ in lines if node != "3"]
    failures = daemon.get(f"{SESSION}/gateways")["gateways"][0]["failures"]
    assert failures == sum(node == "3" for node, _ in lines) > 0
    assert "trying again" in done.stderr


def test_the_spool_outlives_both_the_daemon_and_the_gateway(daemon, gateway, tmp_path):
    silent = itertools.repeat("lose request")
    with lossy_link(daemon, silent) as url:
        offline = [
            *gateway,
            "--url",
            url,
            "--node",
            "1",
            "--node",
            "2",
            "--offline-interval",
            "0.01",
        ]
        with running(daemon, *offline, "--", "echo") as process:
            wait_until(lambda: len(spooled(tmp_path)) >= 6)
            assert "another gateway" in daemon.sonde(*gateway, "--", "echo", status=1).stderr
            process.kill()
    waiting = len(spooled(tmp_path))
    (tmp_path / "spool/g@s/0000000000000001.json").write_text("{torn")
    (tmp_path / "spool/g@s/0000000000000002.json").write_text('{"node": "gone", "value": 1}')
    daemon.restart()
    done = daemon.sonde(*gateway, "--limit", "1", "--", "echo")
    assert len(stored(daemon)) == waiting + 1
    assert [r["node"] for r in stored(daemon)[:4]] == ["1", "2", "1", "2"]
    assert "there is no node 'gone'" in done.stderr
    assert not spooled(tmp_path)
    assert len(list(tmp_path.glob("spool/g@s/rejected/*"))) == 2


def test_it_waits_for_work_and_stops_on_a_signal(daemon, gateway):
    daemon.patch(SESSION, {"paused": True, "stop": {"max_readings": 3}})
    with running(daemon, *gateway, "--", "echo") as process:
        wait_until(lambda: daemon.get(f"{SESSION}/gateways")["gateways"])
        daemon.patch(SESSION, {"paused": False})
        wait_until(lambda: len(stored(daemon)) == 3)
        process.terminate()
        assert process.wait(PATIENCE) == 0
