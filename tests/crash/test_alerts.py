"""Alerts open and resolve without flapping, and a reader of the feed misses none."""

import errno
import time
from concurrent.futures import ThreadPoolExecutor

from support.daemon import sonde
from support.watch import DAY, HOUR, MINUTE, Watched, let_pass, metric


def spoil(session, **options):
    """Has some input rejected, which is a problem for an hour."""
    return session.tell([session.reading("n0"), {"node": "nobody", "value": 1}], **options)


def feed(client, **query):
    return client.get("/v1/alerts?" + "&".join(f"{name}={value}" for name, value in query.items()))


def test_a_problem_that_comes_and_goes_is_one_alert(sabotaged):
    session = Watched(sabotaged)
    session.patch("/nodes", {"id": "n0", "max_silence": MINUTE})
    for _ in range(5):
        let_pass(sabotaged, 2 * MINUTE)
        assert "overdue_nodes" in session.troubles()
        session.push(["n0"])
        assert session.troubles() == {}
    (alert,) = session.alerts()
    assert (alert["state"], alert["changed"], alert["nodes"]) == ("open", alert["opened"], ["n0"])

    session.patch("/nodes", {"id": "n0", "disabled": True})
    sabotaged.restart()
    session.push(["n0"])
    let_pass(sabotaged, 9 * MINUTE)
    assert session.alerts() == [alert]
    let_pass(sabotaged, 1 * MINUTE)
    (resolved,) = session.alerts(cursor=alert["sequence"])
    assert (resolved["number"], resolved["state"]) == (1, "resolved")
    assert metric(sabotaged, f'alert_open{{session="{session.name}",kind="overdue_nodes"}}') is None


def test_a_fault_that_spreads_is_told_again(sabotaged):
    session = Watched(sabotaged)
    limits = {"n0": 10 * MINUTE, "n1": 20 * MINUTE}
    session.patch("/nodes", [{"id": node, "max_silence": limit} for node, limit in limits.items()])
    let_pass(sabotaged, 15 * MINUTE)
    cursor = feed(sabotaged)["cursor"]
    let_pass(sabotaged, 15 * MINUTE)
    (alert,) = feed(sabotaged, cursor=cursor)["alerts"]
    assert (alert["number"], alert["count"], alert["nodes"]) == (1, 2, ["n0", "n1"])


def test_an_alert_shares_the_commit_of_its_cause(sabotaged):
    session = Watched(sabotaged, clock="data")
    sabotaged.orders.error = errno.EIO
    spoil(session, status=503)
    sabotaged.orders.error = 0
    assert session.alerts() == []
    session.get()
    commits = metric(sabotaged, "store_commits_total")
    spoil(session)
    assert metric(sabotaged, "store_commits_total") == commits + 1
    sabotaged.kill()
    sabotaged.start()
    assert [(alert["number"], alert["kind"]) for alert in session.alerts()] == [
        (1, "rejected_input")
    ]


def test_pages_and_cursors_miss_no_change(sabotaged):
    sessions = [Watched(sabotaged, clock="data") for _ in range(7)]
    for session in sessions:
        spoil(session)
    page = feed(sabotaged, limit=3)
    seen = page["alerts"]
    let_pass(sabotaged, HOUR)
    let_pass(sabotaged, 10 * MINUTE)
    sabotaged.restart()
    while (page := feed(sabotaged, limit=3, cursor=page["cursor"]))["alerts"]:
        seen += page["alerts"]
    assert [alert["state"] for alert in seen] == ["open"] * 3 + ["resolved"] * 7
    assert {alert["session"] for alert in seen[3:]} == {session.name for session in sessions}
    assert feed(sabotaged, order="desc")["alerts"] == seen[:2:-1]
    assert feed(sabotaged, state="open")["alerts"] == []

    sabotaged.delete(f"/v1/sessions/{seen[-1]['session']}")
    spoil(Watched(sabotaged))
    assert len(feed(sabotaged, cursor=page["cursor"])["alerts"]) == 1
    assert len(feed(sabotaged)["alerts"]) == 7


def test_a_long_poll_hears_only_what_its_token_may_see(sabotaged):
    daemon = sabotaged.require_tokens()
    own, other = Watched(daemon, "own"), Watched(daemon, "other")
    viewer = daemon.create_token("viewer", "viewer", "own")
    with ThreadPoolExecutor() as pool:
        polls = [
            pool.submit(daemon.client(viewer).get, f"{path}/alerts?wait=300")
            for path in ("/v1", own.path)
        ]
        spoil(other)
        time.sleep(0.3)
        assert not any(poll.done() for poll in polls)
        spoil(own)
        for poll in polls:
            assert [alert["session"] for alert in poll.result(60)["alerts"]] == ["own"]
    daemon.client(viewer).get(f"{other.path}/alerts", status=403)
    daemon.client(daemon.create_token("mast", "gateway")).get("/v1/alerts", status=403)


def test_a_long_poll_ends_with_its_time_its_session_or_the_daemon(sabotaged):
    session = Watched(sabotaged, clock="data")

    def waiting(path):
        poll = pool.submit(sabotaged.client().request, "GET", f"{path}/alerts?wait=300")
        time.sleep(0.5)
        assert not poll.done()
        return poll

    with ThreadPoolExecutor() as pool:
        poll = waiting(session.path)
        sabotaged.orders.passed += 300
        assert poll.result(60).json["alerts"] == []
        poll = waiting(session.path)
        sabotaged.delete(session.path)
        assert poll.result(60).status == 404
        poll = waiting("/v1")
        sabotaged.stop()
        assert poll.result(60).json["alerts"] == []


def test_alerts_travel_in_archives(sabotaged):
    session = Watched(sabotaged)
    spoil(session)
    let_pass(sabotaged, DAY)
    let_pass(sabotaged, 10 * MINUTE)
    assert sorted(session.history()) == [("rejected_input", "resolved"), ("silent", "open")]
    before, cursor = session.alerts(), feed(sabotaged)["cursor"]
    archive = sabotaged.request("GET", f"{session.path}/archive").body
    sabotaged.delete(session.path)
    sabotaged.put(f"{session.path}/archive", archive)
    after = feed(sabotaged, cursor=cursor)["alerts"]
    assert [alert | {"sequence": 0} for alert in after] == [a | {"sequence": 0} for a in before]
    spoil(session)
    let_pass(sabotaged, 10 * MINUTE)
    assert [(alert["number"], alert["state"]) for alert in session.alerts()] == [
        (1, "resolved"),
        (3, "open"),
        (2, "resolved"),
    ]


def test_a_cursor_outlives_a_restore(sabotaged, tmp_path):
    sessions = [Watched(sabotaged) for _ in range(3)]
    sonde("backup", tmp_path / "backup", "--db", sabotaged.db)
    for session in sessions:
        spoil(session)
    cursor = feed(sabotaged)["cursor"]
    sabotaged.stop()
    sonde("restore", tmp_path / "backup", "--db", sabotaged.db)
    sabotaged.start()
    spoil(sessions[0])
    assert len(feed(sabotaged, cursor=cursor)["alerts"]) == 1


def test_bad_questions_are_refused_by_name(daemon):
    for query in "state=firing", "wait=301", "wait=1&order=desc", "cursor=-1", "since=1":
        assert query.split("=")[0] in daemon.get(f"/v1/alerts?{query}", status=422)["detail"]
    daemon.get("/v1/sessions/nobody/alerts", status=404)


def test_metrics_give_estimates_on_request(sabotaged):
    session = Watched(sabotaged, "farm", clock="data", threshold=20)
    session.push()
    expected, asked = session.estimate()["n1"], "?estimates=farm,gone,farm"
    assert "sonde_node_" not in sabotaged.get("/metrics")
    for series, member in ("mean", "mean"), ("sd", "sd"), ("above_ratio", "above"):
        found = metric(sabotaged, f'node_{series}{{session="farm",node="n1"}}', asked)
        assert abs(found - expected[member]) < 1e-4
    assert sabotaged.get(f"/metrics{asked}").count("\nsonde_node_mean") == 12
    assert metric(sabotaged, 'session_estimates_up{session="gone"}', asked) == 0
    sabotaged.get("/metrics?estimates=" + ",".join("s" * 33), status=422)
