"""Learning jobs and source location in the daemon."""

import numpy as np
import pytest

from support import diffusion
from support.daemon import wait_until

SESSION = "/v1/sessions/site"
JOBS = SESSION + "/learning"
START = 1_700_000_000
ENDLESS = {"iterations": 100_000}


@pytest.fixture
def truth():
    return diffusion.connected_graph("er", 20, np.random.default_rng(1))


def create(daemon, edges=None):
    body = {"nodes": [{"id": f"n{i}"} for i in range(20)], "clock": "data"}
    daemon.put(SESSION, body | ({"edges": edges} if edges else {}))


def record(daemon, truth, rows=150):
    signals, _ = diffusion.diffuse(truth, rows, np.random.default_rng(2), snr=25)
    daemon.post(SESSION + "/readings", diffusion.table_text(signals, START), "text/csv")


def ended(daemon, number=1):
    def job():
        found = daemon.get(f"{JOBS}/{number}")
        return found["state"] not in ("queued", "running") and found

    return wait_until(job, "the job to end")


def under_way(daemon, number=1):
    wait_until(lambda: (daemon.get(f"{JOBS}/{number}")["progress"] or 0) > 0.02, "progress")


def graph(daemon):
    return daemon.get(SESSION + "/graph")


def test_a_session_from_history_alone_gets_its_graph(daemon, truth):
    create(daemon)
    record(daemon, truth)
    reply = daemon.request("POST", JOBS, {"adopt": "always"})
    assert (reply.status, reply.headers["Location"]) == (202, "learning/1")
    job = ended(daemon)
    assert (job["state"], job["progress"], job["rows"]) == ("done", 1, 120)
    assert job["comparison"]["rows"] == 30
    assert job["adoption"] == {"version": 2, "replaced_version": 1, "rolled_back": False}
    assert diffusion.f_measure(graph(daemon)["edges"], truth) > 0.95
    create(daemon)  # the body that made it is still recognised

    daemon.restart()
    assert daemon.get(JOBS + "/1") == job
    assert diffusion.pairs(graph(daemon)["edges"]) == diffusion.pairs(job["edges"])
    assert daemon.get(JOBS)["jobs"] == [{k: v for k, v in job.items() if k != "edges"}]


def test_a_better_graph_wins_and_can_be_rolled_back(daemon, truth):
    wrong = diffusion.connected_graph("ba", 20, np.random.default_rng(3))
    create(daemon, diffusion.edge_list(wrong))
    record(daemon, truth, rows=60)
    before = graph(daemon)["edges"]
    daemon.post(JOBS, {"adopt": "if_better"})
    comparison = ended(daemon)["comparison"]
    assert comparison["better"]
    assert comparison["learned_error"] < comparison["current_error"]
    assert graph(daemon)["version"] == 2

    for _ in range(2):
        assert daemon.post(JOBS + "/1/rollback")["adoption"]["rolled_back"]
    assert (graph(daemon)["version"], graph(daemon)["edges"]) == (3, before)
    for _ in range(2):
        assert daemon.post(JOBS + "/1/adopt")["adoption"]["version"] == 4


def test_graphs_are_judged_by_the_sessions_own_model(daemon, truth):
    create(daemon, diffusion.edge_list(truth))
    record(daemon, truth, rows=60)
    errors = []
    for number, preset in enumerate(("auto", "auto", "paper"), 1):
        daemon.patch(SESSION, {"model": {"preset": preset}})
        daemon.post(JOBS, {"adopt": "never"})
        errors.append(ended(daemon, number)["comparison"]["current_error"])
    assert errors[0] == errors[1] != errors[2]


def test_a_graph_that_does_not_win_is_left_for_the_operator(daemon, truth):
    create(daemon, diffusion.edge_list(truth))
    record(daemon, truth)
    daemon.post(JOBS, {"adopt": "if_better", "cut": 1.5})
    job = ended(daemon)
    assert not job["comparison"]["better"]
    assert "adoption" not in job
    assert "not been adopted" in daemon.post(JOBS + "/1/rollback", status=409)["detail"]


def test_adoption_follows_the_nodes_of_the_day(daemon, truth):
    create(daemon)
    record(daemon, truth)
    daemon.post(JOBS)
    learned = diffusion.pairs(ended(daemon)["edges"])
    nodes = [{"id": name} for name in ("new", *(f"n{i}" for i in range(19, 0, -1)))]
    daemon.put(SESSION + "/graph", {"nodes": nodes, "edges": [{"source": "new", "target": "n1"}]})
    daemon.post(JOBS + "/1/adopt")
    expected = {pair for pair in learned if "n0" not in pair} | {frozenset(("new", "n1"))}
    assert diffusion.pairs(graph(daemon)["edges"]) == expected

    daemon.put(SESSION + "/graph", {"edges": [{"source": "n2", "target": "n1"}]})
    assert "has changed" in daemon.post(JOBS + "/1/rollback", status=409)["detail"]


def test_scattered_readings_are_gathered_into_rows(daemon, truth):
    create(daemon)
    rng = np.random.default_rng(4)
    signals, _ = diffusion.diffuse(truth, 150, rng, snr=25)
    readings = [
        {"node": f"n{i}", "value": value, "time": START + 600 * t + rng.uniform(0, 60)}
        for (t, i), value in np.ndenumerate(signals)
        if rng.random() < 0.85
    ]
    daemon.post(SESSION + "/readings", readings)
    daemon.post(JOBS, {"from": START + 600 * 25})
    job = ended(daemon)
    assert job["rows"] == 100
    assert diffusion.f_measure(job["edges"], truth) > 0.9


def test_sampling_goes_on_beside_a_job_until_it_is_cancelled(daemon, truth):
    create(daemon)
    record(daemon, truth)
    daemon.post(JOBS, ENDLESS)
    under_way(daemon)
    assert "still running" in daemon.post(JOBS, status=409)["detail"]
    node = daemon.get(SESSION + "/next")["assignments"][0]["node"]
    assert daemon.post(SESSION + "/readings", {"node": node, "value": 0})["accepted"] == 1
    daemon.post(JOBS + "/1/adopt", status=409)

    assert daemon.post(JOBS + "/1/cancel")["state"] == "cancelled"
    assert daemon.post(JOBS, {"method": "log"})["number"] == 2
    assert ended(daemon, 2)["state"] == "done"
    assert daemon.post(JOBS + "/2/cancel")["state"] == "done"
    assert daemon.get(JOBS + "/1")["state"] == "cancelled"


def test_a_restart_resumes_a_job_once(daemon, truth):
    create(daemon)
    record(daemon, truth)
    daemon.post(JOBS, ENDLESS)
    under_way(daemon)
    daemon.kill()
    under_way(daemon.start())
    assert daemon.restart().get(JOBS + "/1")["state"] == "interrupted"
    assert daemon.post(JOBS, {"method": "log"})["number"] == 2


def test_deleting_a_session_ends_its_job(daemon, truth):
    create(daemon)
    record(daemon, truth)
    daemon.post(JOBS, ENDLESS)
    under_way(daemon)
    daemon.delete(SESSION)
    create(daemon)
    assert daemon.get(JOBS)["jobs"] == []
    daemon.post(JOBS)
    job = ended(daemon)
    assert job["state"] == "failed"
    assert "at least 15 sweeps" in job["error"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"method": "magic"}, "method"),
        ({"alpha": 1}, "takes no alpha"),
        ({"method": "palm", "tau": [1, "two"]}, "tau"),
        ({"from": "soon"}, "from"),
        ({"adpot": "always"}, "adpot"),
    ],
)
def test_a_wrong_request_names_its_cause(daemon, body, cause):
    create(daemon)
    assert cause in daemon.post(JOBS, body, status=422)["detail"]
    daemon.get(JOBS + "/1", status=404)
    daemon.get(JOBS + "/first", status=404)


def test_sources_come_from_the_latest_readings_at_some_nodes(daemon, truth):
    create(daemon, diffusion.edge_list(truth))
    assert "3 nodes or more" in daemon.get(SESSION + "/sources", status=422)["detail"]
    rng = np.random.default_rng(5)
    normal = rng.uniform(10, 20, 20)
    rows = normal + 0.002 * rng.standard_normal((10, 20))
    rows[-1] += 3 * diffusion.heat_kernel(truth, 2)[7]
    rows[-1, [7, 11, 12, 13, 14]] = np.nan
    for row in range(10):
        text = diffusion.table_text(rows[row : row + 1], START + 3600 * row)
        daemon.post(SESSION + "/readings", text, "text/csv")

    found = daemon.get(SESSION + "/sources?departures=true&count=3")
    assert (found["observed"], found["window"], len(found["suspects"])) == (15, 3600, 3)
    first = found["suspects"][0]
    assert (first["node"], first["amplitude"]) == ("n7", pytest.approx(3, rel=0.2))
    assert first["probability"] > 0.95
    assert found["tau"] == pytest.approx(2, rel=0.2)
    assert daemon.get(f"{SESSION}/sources?time={START + 60}")["observed"] == 20
