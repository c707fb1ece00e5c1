"""Runs the real program, and talks to the daemon as a client would."""

import functools
import http.client
import json
import os
import re
import subprocess
import time
from pathlib import Path

from support.contract import Contract

ROOT = Path(__file__).resolve().parents[2]
BINARY = str(Path(os.environ.get("SONDE", ROOT / "build/sonde")).resolve())
SANITIZED = bool(os.environ.get("SONDE_SANITIZED"))
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:|-CRITICAL \*\*|-WARNING \*\*")
# Seconds to wait for what must happen. Background jobs are niced, and yield to the other tests.
PATIENCE = 300 if SANITIZED else 120
KEPT_IDLE = 30  # seconds, after which a client connects anew: the daemon hangs up after 60


def environment(extra=None):
    """The developer's own SONDE_ settings must not reach a test."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SONDE_")}
    return {**inherited, "OPENBLAS_NUM_THREADS": "1", **(extra or {})}


def sonde(*arguments, status=0, env=None, **options):
    """Runs a command, and checks its exit status unless that is None."""
    options = {"text": True, "timeout": PATIENCE, "capture_output": True, **options}
    command = [BINARY, *map(str, arguments)]
    done = subprocess.run(command, env=environment(env), check=False, **options)
    assert not SANITIZER_REPORT.search(str(done.stderr)), done.stderr
    assert status in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    return done


def wait_until(condition, what="the condition"):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited too long for {what}"
        time.sleep(0.005)
    return value


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()
        self.type = self.headers.get("Content-Type", "").split(";")[0]

    @functools.cached_property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return self.body.decode()


class Client:
    """One connection, for one thread. Every reply is held to openapi/, unless contract is None."""

    def __init__(self, port, contract, token=None, tls=None):
        self.contract, self.token, self.last_used = contract, token, time.monotonic()
        self.connection = (
            http.client.HTTPSConnection("localhost", port, timeout=PATIENCE, context=tls)
            if tls
            else http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
        )

    def request(self, method, path, body=None, content_type="application/json", headers=None):
        """Sends bytes and text as they are, and anything else as JSON. Returns a Reply."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body is not None:
            sent["Content-Type"] = content_type
            if not isinstance(body, bytes):
                body = (body if isinstance(body, str) else json.dumps(body)).encode()
        if time.monotonic() - self.last_used > KEPT_IDLE:
            self.connection.close()
        try:
            self.connection.request(method, path, body, {**sent, **(headers or {})})
            reply = Reply(self.connection.getresponse())
        except (OSError, http.client.HTTPException):
            self.connection.close()
            raise
        self.last_used = time.monotonic()
        if self.contract:
            self.contract.check(method, path, reply)
        return reply

    def call(self, method, path, *arguments, status=None, **options):
        """Expects `status`, or any 2xx. Returns the reply's JSON, or its text if it is not JSON."""
        reply = self.request(method, path, *arguments, **options)
        expected = reply.status == status if status else reply.status // 100 == 2
        assert expected, f"{method} {path} gave {reply.status}: {reply.body[:500]}"
        return reply.json if "json" in reply.type else reply.text

    get = functools.partialmethod(call, "GET")
    put = functools.partialmethod(call, "PUT")
    post = functools.partialmethod(call, "POST")
    patch = functools.partialmethod(call, "PATCH")
    delete = functools.partialmethod(call, "DELETE")

    def close(self):
        self.connection.close()


@functools.cache
def contract_of(document):
    return Contract(json.loads(document))


class Daemon(Client):
    """`sonde serve` on a free loopback port, with its files in `folder`; also a client of it."""

    def __init__(self, folder, *flags, env=None, tls=None, command=(BINARY, "serve")):
        self.folder, self.flags, self.env, self.tls = Path(folder), flags, env, tls
        self.folder.mkdir(parents=True, exist_ok=True)
        self.db, self.log_path = self.folder / "sonde.db", self.folder / "log"
        self.command, self.port, self.process = command, 0, None
        self.contract = self.token = self.killed = None

    @property
    def url(self):
        return f"https://localhost:{self.port}" if self.tls else f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text()

    def start(self):
        """A restart keeps the port."""
        command = [*self.command, "--listen", f"127.0.0.1:{self.port}", "--db", self.db]
        with self.log_path.open("a") as log:
            skipped = log.tell()
            self.process = subprocess.Popen(
                [*command, *map(str, self.flags)], stdout=log, stderr=log, env=environment(self.env)
            )

        def listening():
            assert self.process.poll() is None, self.log
            return re.search(
                rb"event=listening url=\S+:(\d+)", self.log_path.read_bytes()[skipped:]
            )

        self.port = int(wait_until(listening, "the daemon")[1])
        super().__init__(self.port, self.contract, self.token, self.tls)
        if not self.contract and (reply := self.request("GET", "/openapi.json")).status == 200:
            self.contract = contract_of(reply.body)
        return self

    def stop(self):
        """Asks it to stop, and checks that it did so cleanly."""
        if self.process.poll() is None:
            self.process.terminate()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.kill()
        assert self.process.returncode == 0, f"exit {self.process.returncode}: {self.log[-4000:]}"

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.close()
        self.killed = self.process
        assert not SANITIZER_REPORT.search(self.log), self.log[-8000:]

    def restart(self):
        self.stop()
        return self.start()

    def finish(self):
        if self.process and self.process is not self.killed:
            self.stop()

    def client(self, token=None, checked=True):
        """Another connection: for another thread, or another token."""
        return Client(self.port, self.contract if checked else None, token or self.token, self.tls)

    def create_token(self, name, role, *sessions):
        limits = [f"--session={session}" for session in sessions]
        return sonde(
            "token", "create", name, "--role", role, "--db", self.db, *limits
        ).stdout.strip()

    def require_tokens(self):
        """Makes an admin's token, which this object then uses."""
        self.token = self.create_token("admin", "admin")
        return self

    def sonde(self, *arguments, env=None, **options):
        """Runs a client command against this daemon."""
        address = {"SONDE_URL": self.url, **({"SONDE_TOKEN": self.token} if self.token else {})}
        return sonde(*arguments, env={**address, **(env or {})}, **options)
