"""Gateways that post without pause, and the audit of what they were told is stored."""

import contextlib
import http.client
import itertools
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from support.daemon import wait_until
from support.network import reading


def query(database, sql, *parameters):
    with contextlib.closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True)) as connection:
        return connection.execute(sql, parameters).fetchall()


def stored(*databases):
    """The (session, node, time, value) of each reading, read behind the daemon's back."""
    sql = "SELECT name, node, time, value FROM readings JOIN sessions USING (session)"
    return sorted(row for db in databases for row in query(db, f"{sql} WHERE name NOT NULL"))


class Load:
    """Each gateway sends a batch again until it is acknowledged, unless `retry` is off: then any
    failure is the test's. Half of the readings have no id."""

    def __init__(self, connect, sessions, gateways=4, retry=True, first=0):
        self.connect, self.sessions, self.gateways, self.retry = connect, sessions, gateways, retry
        self.acknowledged, self.stopping = [], threading.Event()
        self.numbers, self.slowest = itertools.count(first), 0

    def __enter__(self):
        self.pool = ThreadPoolExecutor(self.gateways)
        self.runs = [self.pool.submit(self.run, number) for number in range(self.gateways)]
        return self

    def __exit__(self, failure, *_):
        self.retry &= failure is None
        self.stopping.set()
        self.pool.shutdown()
        for run in self.runs if failure is None else ():
            run.result()

    def post(self, client, gateway, session, batch):
        return client.request(
            "POST", f"/v1/sessions/{session}/readings?gateway={gateway}&next=1", batch
        )

    def deliver(self, client, *message):
        while True:
            try:
                reply = self.post(client, *message)
                if reply.status != 503 or not self.retry:
                    assert reply.status in (200, 204), reply.body
                    return
            except (OSError, http.client.HTTPException):
                if not self.retry:
                    raise
            time.sleep(0.005)

    def run(self, gateway):
        with contextlib.closing(self.connect()) as client:
            for turn in itertools.count(gateway):
                if self.stopping.is_set():
                    return
                session = self.sessions[turn % len(self.sessions)]
                batch = [reading(next(self.numbers)) for _ in range(1 + turn % 3)]
                for item in batch[turn % 2 :: 2]:
                    del item["id"]
                start = time.monotonic()
                self.deliver(client, f"g{gateway}", session, batch)
                self.slowest = max(self.slowest, time.monotonic() - start)
                self.acknowledged += [(session, r["node"], r["time"], r["value"]) for r in batch]

    def wait_for(self, more):
        """Until so many more readings are acknowledged."""
        goal = len(self.acknowledged) + more

        def reached():
            for run in self.runs:
                assert not run.done(), repr(run.exception())
            return len(self.acknowledged) >= goal

        wait_until(reached, "the gateways")
