"""`sonde replay`: its figures, against the daemon's and against arithmetic, and its advice."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from support import diffusion
from support.daemon import sonde
from support.session import Session

T0, HOUR, NODES = 1_700_000_000, 3600, 12
IDS = [f"n{i}" for i in range(NODES)]
QUICK = "--ways=polled", "--strategies=auto"


def swinging(rows=60, seed=0, noise=0.1):
    """A field that swings everywhere at once, so that held values soon go stale."""
    rng = np.random.default_rng(seed)
    swing = 5 * np.sin(np.arange(rows) / (2 + seed))[:, None]
    return swing + rng.normal(0, 2, NODES) + rng.normal(0, noise, (rows, NODES))


@pytest.fixture
def graph(tmp_path):
    path = tmp_path / "edges.csv"
    weights = diffusion.connected_graph("rbf", NODES, np.random.default_rng(0))
    path.write_text(diffusion.edges_text(weights))
    return path


def replay(graph, table, *flags):
    """The report, and each way's first run by its name."""
    text = table if isinstance(table, str) else diffusion.table_text(table, T0)
    report = json.loads(sonde("replay", graph, "-", *flags, "--json=-", input=text).stdout)
    return report, {way["name"]: way | way["runs"][0] for way in report["strategies"]}


def long_table(fields, times=None):
    """Fields by their quantities' names. times[row, node] is an hour a row unless given."""
    lines = ["time,node,quantity,value"]
    for name, field in fields.items():
        for (row, node), value in np.ndenumerate(field):
            time = T0 + HOUR * row if times is None else times[row, node]
            lines += [] if np.isnan(value) else [f"{time},n{node},{name},{float(value)!r}"]
    return "\n".join(lines)


def test_it_compares_the_ways_in_every_form(graph, tmp_path):
    table = tmp_path / "<b>.csv"
    table.write_text(diffusion.table_text(swinging(), T0))
    outputs = "--json", tmp_path / "out.json", "--html", tmp_path / "out.html"
    text = sonde("replay", graph, table, "--rounds=30", "--budgets=2,3", *outputs).stdout
    report = json.loads((tmp_path / "out.json").read_text())
    ways = {way["name"]: way for way in report["strategies"]}
    assert list(ways) == ["auto", "round_robin", "plan", "on_change", "on_change_hold", "hold_last"]
    assert (report["budget"], report["rounds"], report["history_rounds"]) == (2, 30, 30)
    for way in ways.values():
        assert [run["messages"] for run in way["runs"]] == pytest.approx([2, 3], rel=0.15)
    for name in ("auto", "round_robin", "plan"):
        assert ways[name]["runs"][0]["error"] < ways["hold_last"]["runs"][1]["error"] / 2
        assert ways[name]["saving"] > 3
        assert ways[name]["runs"][0]["coverage"] > 0.8
    assert ways["on_change"]["saving"] > ways["on_change_hold"]["saving"] > 1
    assert ways["hold_last"]["factor"] == pytest.approx(ways["auto"]["saving"])
    assert ways["round_robin"]["runs"][1]["busiest"] == 3 / NODES
    assert report["summary"] in text.replace("\n", " ")
    assert len(report["advice"]) == 3

    page = (tmp_path / "out.html").read_text()
    assert report["summary"] in "".join(
        ElementTree.fromstring(re.search("<p>Best.*</p>", page)[0]).itertext()
    )
    assert "&lt;b&gt;.csv" in page
    assert not re.search("<b>|<script|<link|src=", page)
    plot = ElementTree.fromstring(re.search("<svg.*</svg>", page, re.S)[0])
    assert len(plot.findall("{*}g/{*}polyline")) == len(ways)


def test_it_advises_reporting_on_change_where_nodes_jump_alone(graph):
    rng = np.random.default_rng(0)
    jumps = rng.normal(0, 5, (80, NODES)) * (rng.random((80, NODES)) < 0.1)
    field = jumps.cumsum(0) + rng.normal(0, 0.05, jumps.shape)
    report, ways = replay(graph, field, "--strategies=auto", "--ways=on_change")
    assert report["best"] == "on_change"
    assert f"report on change, with a delta of {ways['on_change']['delta']:g}" in report["summary"]

    held, last, since = ways["on_change_hold"], np.full(NODES, np.nan), np.zeros(NODES)
    sent, misses = [], []
    for row in field[40:]:
        sends = ~(abs(row - last) < held["delta"]) | (since >= held["heartbeat"])
        last, since = np.where(sends, row, last), np.where(sends, 0, since) + HOUR
        sent.append(sends.sum())
        misses.append(row - last)
    assert held["messages"] == ways["on_change"]["messages"] == np.mean(sent[8:])
    assert held["error"] == pytest.approx(np.sqrt(np.mean(np.square(misses[8:]))))


def test_left_alone_each_way_spends_more_on_a_tighter_target(graph):
    field = swinging(70, noise=0.05) / 5 + np.random.default_rng(1).normal(0, 0.1, (70, 12)).cumsum(
        0
    )
    loose, tight = (
        replay(graph, field, f"--target-sd={sd}", "--strategies=auto") for sd in (0.4, 0.15)
    )
    assert (tight[0]["target_sd"], tight[0]["budget"]) == (0.15, None)
    for name in ("auto", "plan", "on_change"):
        assert loose[1][name]["messages"] < tight[1][name]["messages"] < NODES
        assert tight[1][name]["error"] < 0.15 * 1.5
    assert tight[1]["hold_last"]["error"] == pytest.approx(0.15, rel=0.15)


def test_a_way_that_sends_nothing_has_a_finite_saving(graph):
    _, ways = replay(graph, swinging(), "--target-sd=1e6", "--rounds=5", "--ways=on_change")
    assert 0 < ways["on_change"]["saving"] <= 4 * NODES


def through_daemon(daemon, graph, fields, history, targets, budget):
    """Returns the errors and the messages a round that a polling gateway gets."""
    quantities = {name: {"stop": {"target_sd": targets.get(name)}} for name in fields}
    session = Session(daemon, **json.loads(sonde("graph", graph).stdout), quantities=quantities)
    for name, field in fields.items() if history else ():
        path = f"{session.path}/readings?quantity={name}"
        daemon.post(path, diffusion.table_text(field[:history], T0), "text/csv")
    misses, counts = [], []
    for row in range(history, len(fields["a"])):
        time, left = T0 + HOUR * row, list(IDS)
        while left and (asked := session.ask(time=time, candidates=left, count=budget or 1)):
            values = [{q: field[row, int(n[1:])] for q, field in fields.items()} for n in asked]
            session.tell(
                [{"node": n, "time": time, "values": v} for n, v in zip(asked, values, strict=True)]
            )
            left = [node for node in left if node not in asked]
            if budget:
                break
        maps = {name: session.estimate(time=time, quantity=name) for name in fields}
        misses.append(
            [
                sum((maps[q][n]["mean"] - fields[q][row, int(n[1:])]) ** 2 for n in left)
                for q in maps
            ]
        )
        counts.append(NODES - len(left))
    unscored = len(counts) // 5
    return np.sqrt(np.mean(misses[unscored:], 0) / NODES), np.mean(counts[unscored:])


@pytest.mark.parametrize(
    ("names", "history", "targets"),
    [("a", 0, {}), ("a", 50, {}), ("ab", 50, {}), ("ab", 50, {"a": 0.3, "b": 20})],
)
def test_polling_gets_the_errors_that_the_daemon_would(graph, daemon, names, history, targets):
    fields = {name: swinging(history + 20, k) * 100**k for k, name in enumerate(names)}
    fields["a"][5:history:7, -1] = -9999  # glitches, which both must hold
    goal = ",".join(f"{name}={sd}" for name, sd in targets.items())
    flags = "--rounds=20", f"--quantities={','.join(names)}", *QUICK
    _, ways = replay(
        graph, long_table(fields), *flags, f"--target-sd={goal}" if goal else "--budget=3"
    )
    errors, messages = through_daemon(daemon, graph, fields, history, targets, 0 if goal else 3)
    found = ways["auto"].get("errors", {"a": ways["auto"]["error"]})
    assert list(found.values()) == pytest.approx(list(errors), rel=1e-3)
    assert ways["auto"]["messages"] == messages


def test_one_message_serves_several_quantities_though_some_nodes_lack_one(graph):
    fields = {"temp": swinging(), "rh": 50 * swinging(seed=1)}
    fields["rh"][:, :4] = np.nan
    report, ways = replay(graph, long_table(fields), "--quantities=all", "--strategies=auto")
    assert re.search(r"error of \S+ for temp and \S+ for rh", report["summary"])
    for name in ("auto", "plan", "on_change"):
        assert ways[name]["messages"] == pytest.approx(2, rel=0.2)
        assert ways[name]["saving"] > 1
    for quantity in fields:
        assert ways["auto"]["errors"][quantity] < ways["hold_last"]["errors"][quantity] / 5


@pytest.mark.parametrize(("phases", "jitter"), [(0, 30), (HOUR - 1, 0), (HOUR / 2, 30)])
def test_a_raw_log_makes_the_rounds_of_its_table(graph, phases, jitter):
    rng, field = np.random.default_rng(0), swinging()
    times = T0 + HOUR * np.arange(60)[:, None] + rng.uniform(0, phases, NODES)
    times += rng.uniform(0, jitter, times.shape)
    raw, ways = replay(graph, long_table({"t": field}, times), "--rounds=30", *QUICK)
    even, expected = replay(graph, field, "--rounds=30", *QUICK)
    assert (raw["history_rounds"], raw["step"]) == (30, pytest.approx(HOUR, rel=0.01))
    assert ways["hold_last"]["error"] == expected["hold_last"]["error"]
    assert ways["auto"]["saving"] > 3
    assert ["gathered" in str(report["advice"]) for report in (raw, even)] == [True, False]


def test_one_chatty_node_does_not_set_the_length_of_a_round(graph):
    chatter = "".join(f"\n{T0 + 60 * k + 1},n0,t,{np.sin(k / 120)}" for k in range(3500))
    report, _ = replay(graph, long_table({"t": swinging()}) + chatter, *QUICK)
    assert report["rounds"] + report["history_rounds"] == 60


@pytest.mark.parametrize(
    ("rows", "step", "rounds", "length", "warned"),
    [(200, 900, 120, 900, False), (2400, 60, 600, 180, False), (40, 60, 32, 60, True)],
)
def test_a_whole_day_is_scored_if_there_is_one(tmp_path, rows, step, rounds, length, warned):
    (tmp_path / "edges.csv").write_text("source,target\nn0,n1\n")
    table = diffusion.table_text(swinging(rows)[:, :2], T0, step)
    report, _ = replay(tmp_path / "edges.csv", table, *QUICK)
    assert (report["rounds"], report["step"]) == (rounds, length)
    assert ("less than a daily cycle" in str(report["advice"])) == warned


def test_error_codes_are_no_part_of_the_truth(graph):
    coded, blank = swinging(), swinging()
    coded[40::3, 2], blank[40::3, 2] = -9999, np.nan
    report, ways = replay(graph, coded, *QUICK)
    assert "error codes: 7" in report["advice"][-1]
    assert ways == replay(graph, blank, *QUICK)[1]


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--budget=12", 1, "from 1 to 11"),
        ("--rounds=61", 1, "to 60"),
        ("--strategies=x", 2, "random"),
        ("--ways=x", 2, "on_change"),
        ("--step=-1", 2, "--step"),
        ("--step=100000", 1, "the readings make 3"),
        ("--target-sd=1 --budget=2", 2, "not both"),
        ("--target-sd=0", 1, "above zero"),
        ("--target-sd=a=1", 1, "one number"),
    ],
)
def test_it_names_what_is_wrong(graph, flags, status, cause):
    table = diffusion.table_text(swinging(), T0)
    assert cause in sonde("replay", graph, "-", *flags.split(), input=table, status=status).stderr


def test_it_names_what_is_wrong_with_the_readings(graph):
    def refusal(table, *flags):
        return sonde("replay", graph, "-", *flags, input=table, status=1).stderr

    both = long_table({"a": swinging(), "b": swinging()})
    assert "above zero for b" in refusal(both, "--quantities=all", "--target-sd=a=1")
    assert "one of a, b" in refusal(both, "--quantities=all", "--target-sd=c=1")
    assert "no readings of c" in refusal(both, "--quantities=a,c")
    ended = long_table({"a": swinging(), "b": swinging(20)})
    assert "scored have no readings of b" in refusal(ended, "--quantities=all")
    assert "no value changes" in refusal(diffusion.table_text(np.ones((20, NODES)), T0))
    assert "times" in refusal("node,value\nn0,1\nn1,2\n")
