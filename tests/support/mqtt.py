"""A real mosquitto on loopback, a client of it, and `sonde bridge` as a process."""

import contextlib
import json
import socket
import subprocess
from datetime import UTC, datetime

import paho.mqtt.client

from support.daemon import BINARY, PATIENCE, SANITIZER_REPORT, environment, wait_until


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listens(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class Server:
    """A program that listens on `port`, and keeps it when it is started again."""

    def __init__(self, port, *command):
        self.port, self.command, self.process = port, command, None

    def start(self):
        self.process = subprocess.Popen(
            self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        wait_until(lambda: self.process.poll() is not None or listens(self.port), self.command[0])
        assert self.process.poll() is None, self.command
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()


class Broker(Server):
    """Anyone may use `port`. The lines may add listeners of their own."""

    def __init__(self, folder, *lines):
        port, settings = free_port(), folder / "mosquitto.conf"
        common = ["user root", "per_listener_settings true", "max_queued_messages 0"]
        plain = [f"listener {port} 127.0.0.1", "allow_anonymous true"]
        settings.write_text("\n".join([*common, "set_tcp_nodelay true", *plain, *lines, ""]))
        super().__init__(port, "/usr/sbin/mosquitto", "-c", settings)
        self.url = f"mqtt://127.0.0.1:{port}"


class Peer:
    """Stands for the devices and their network server."""

    def __init__(self, broker):
        self.heard, self.subscriptions, self.on_message = [], 0, None
        self.client = paho.mqtt.client.Client()
        self.client.on_message = self._hear
        self.client.on_subscribe = self._count
        self.client.connect("127.0.0.1", broker.port)
        self.client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.client.loop_start()

    def _hear(self, _client, _data, message):
        payload = json.loads(message.payload) if message.payload[:1] == b"{" else message.payload
        self.heard.append((message.topic, payload))
        if self.on_message:
            self.on_message(message.topic, payload)

    def _count(self, *_):
        self.subscriptions += 1

    def listen(self, *filters):
        before = self.subscriptions
        self.client.subscribe([(each, 1) for each in filters])
        wait_until(lambda: self.subscriptions > before, "the subscription")

    def on(self, topic):
        return [payload for where, payload in self.heard if where == topic]

    def publish(self, topic, *payloads, qos=1, retain=False):
        """Sends bytes and text as they are, and anything else as JSON. Waits for the broker."""
        texts = [each if isinstance(each, bytes | str) else json.dumps(each) for each in payloads]
        for sent in [self.client.publish(topic, text, qos, retain) for text in texts]:
            sent.wait_for_publish(PATIENCE)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Bridge:
    def __init__(self, folder, daemon, session, *flags, env=None):
        self.state, self.log_path, self.out_path = folder / "state", folder / "log", folder / "out"
        folder.mkdir(exist_ok=True)
        self.command = [BINARY, "bridge", session, "--state", self.state, *map(str, flags)]
        self.env, self.process, self.skipped = {"SONDE_URL": daemon.url, **(env or {})}, None, 0

    @property
    def log(self):
        """Of the present run."""
        return self.log_path.read_bytes()[self.skipped :].decode()

    def await_log(self, text, count=1):
        def logged():
            assert self.process.poll() is None, self.log
            return self.log.count(text) >= count

        wait_until(logged, f"'{text}' in the log")

    def start(self, until="event=connected"):
        with self.log_path.open("a") as log, self.out_path.open("a") as out:
            self.skipped = log.tell()
            self.process = subprocess.Popen(
                self.command, stdout=out, stderr=log, env=environment(self.env)
            )
        self.await_log(until)
        return self

    def spooled(self):
        files = self.state.glob("*/[0-9]*.json")
        return sum(len(json.loads(file.read_text())) for file in files)

    def kill(self):
        self.process.kill()
        self.process.wait()
        assert not SANITIZER_REPORT.search(self.log), self.log

    def stop(self):
        """Checks that it stops cleanly, unless it was killed."""
        if self.process.returncode is None:
            self.process.terminate()
            try:
                assert self.process.wait(PATIENCE) == 0, self.log
            finally:
                self.kill()


def stamp(time):
    return datetime.fromtimestamp(time, UTC).isoformat()


def ttn_uplink(device, time, counter, **values):
    uplink = {"f_port": 2, "f_cnt": counter, "session_key_id": "k", "decoded_payload": values}
    return {
        "end_device_ids": {"device_id": device},
        "received_at": stamp(time),
        "uplink_message": {**uplink, "received_at": stamp(time)},
    }
