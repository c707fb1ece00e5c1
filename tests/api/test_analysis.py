"""The commands learn, locate and simulate."""

import csv
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from support import diffusion
from support.daemon import sonde


def instance(kind="er", seed=0, rows=100, spread=1, **options):
    rng = np.random.default_rng(seed)
    weights = diffusion.connected_graph(kind, 20, rng, spread)
    return weights, diffusion.diffuse(weights, rows, rng, **options)[0]


def learn(signals, *flags):
    done = sonde("learn", "-", *flags, input=diffusion.table_text(signals))
    summary = re.sub(r"(?m)^learning: \d+%\n", "", done.stderr)  # progress goes by the clock
    return list(csv.DictReader(done.stdout.splitlines())), summary


@pytest.mark.parametrize(
    ("flags", "case", "least"),
    [
        ((), {"taus": (2.5, 4)}, 0.99),
        ((), {"taus": (2.5, 4), "snr": 13}, 0.92),
        ((), {"spread": 10}, 0.9),
        ((), {"rows": 20}, 0.85),
        (("--method=palm", "--iterations=300", "--tau=2.5", "--cut=0.35"), {}, 0.8),
        (("--method=accelerated",), {}, 0.85),
        (("--method=log",), {}, 0.95),
        (("--method=smooth",), {}, 0.7),
        (("--method=templates",), {}, 0.85),
    ],
)
def test_each_method_recovers_the_graph(flags, case, least):
    instances = [instance(kind, **case) for kind in ("rbf", "er", "ba")]
    scores = [diffusion.f_measure(learn(x, *flags)[0], weights) for weights, x in instances]
    assert np.mean(scores) >= least


def test_a_graph_large_enough_for_the_polynomial_is_recovered_too():
    rng = np.random.default_rng(0)
    weights = diffusion.connected_graph("rbf", 160, rng)
    signals, _ = diffusion.diffuse(weights, 500, rng, (2.5, 4), 13)
    assert diffusion.f_measure(learn(signals, "--iterations=24")[0], weights) >= 0.95


def test_the_seed_alone_decides_the_draws():
    _, signals = instance(snr=13)
    assert learn(signals) == learn(signals) != learn(signals, "--seed=1")


def with_gaps(signals, rng):
    return np.where(rng.random(signals.shape) < 0.25, np.nan, signals)


@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (with_gaps, "values are missing"),
        (lambda x, rng: x + rng.normal(0, 1, 20), "offset was removed"),
        (lambda x, _: x + 273, "offset was removed"),
        (lambda x, _: x * np.r_[1000, np.ones(19)], "same spread"),
        (lambda x, _: x * 1e90, "sources a row"),
        (lambda x, _: x * 1e-200, "sources a row"),
        (lambda x, _: np.c_[x, np.full(100, 4.0), np.full(100, np.nan)], "2 nodes (n20, n21)"),
    ],
)
def test_real_tables_give_the_clean_table_s_graph(spoil, note):
    weights, signals = instance(snr=30)
    edges, summary = learn(spoil(signals, np.random.default_rng(1)))
    assert note in summary
    assert diffusion.f_measure(edges, weights) > 0.95


def test_a_copied_node_is_joined_to_its_original_alone():
    _, signals = instance()
    edges, summary = learn(np.c_[signals, signals[:, 3]])
    assert "a copy of another node" in summary
    assert diffusion.pairs(edges) == diffusion.pairs(learn(signals)[0]) | {frozenset(("n3", "n20"))}


def test_noise_gives_no_edges_and_says_so():
    rng = np.random.default_rng(0)
    for noise in (rng.normal(5, 1, (100, 20)), with_gaps(rng.standard_t(3, (200, 30)), rng)):
        edges, summary = learn(noise)
        assert edges == []
        assert "look like noise" in summary


def test_nodes_that_wander_alone_are_not_linked_without_a_warning():
    rng = np.random.default_rng(0)
    walks = rng.normal(0, 1, (200, 9)).cumsum(0)
    assert "may be chance" in learn(walks[:, 1:])[1]
    assert "may be chance" not in learn(walks[:, 1:] + 10 * np.sin(walks[:, :1]))[1]


def test_truth_gives_the_scores(tmp_path):
    weights, signals = instance()
    edges = diffusion.edges_text(weights).splitlines()
    (tmp_path / "true.csv").write_text("\n".join(edges[:1] + edges[:4:-1]))
    _, summary = learn(signals, "--truth", tmp_path / "true.csv")
    share = (len(edges) - 5) / (len(edges) - 1)
    assert (
        f"precision {share:.4f}, recall 1.0000, F-measure {2 * share / (1 + share):.4f}" in summary
    )
    assert re.search(r"NMI 0\.\d+, weight error 0\.\d+", summary)


def test_a_learned_graph_creates_a_session(daemon):
    weights, signals = instance()
    body = sonde("learn", "--json", "-", input=diffusion.table_text(signals)).stdout
    daemon.put("/v1/sessions/site", body, status=201)
    assert diffusion.f_measure(daemon.get("/v1/sessions/site/graph")["edges"], weights) == 1


@pytest.mark.parametrize(
    ("arguments", "table", "status", "cause"),
    [
        (["--method=magic"], "", 2, "heat, palm"),
        (["--alpha=1"], "", 2, "takes no alpha"),
        (["--method=palm", "--tau=1,x"], "", 2, "--tau"),
        ([], "a,b,c\n1,2,3\n2,1,5\n4,5,7\n3,x,4\n", 4, "line 5"),
        ([], "a,b,c\n1,2,3\n2,1,5\n", 1, "at least 3 times"),
        ([], "a,b,c\n1,2,3\n2,1,3\n5,7,3\n", 1, "at least 3 nodes"),
    ],
)
def test_learn_names_what_is_wrong(arguments, table, status, cause):
    assert cause in sonde("learn", "-", *arguments, input=table, status=status).stderr


def test_locate_ranks_each_row_and_reports_those_it_cannot(tmp_path):
    weights, _ = instance()
    (tmp_path / "edges.csv").write_text(diffusion.edges_text(weights))
    kernel = diffusion.heat_kernel(weights, 1.7)
    rows = np.array([5 + 2 * kernel[4] - kernel[15], np.full(20, 5.0)])
    rows[0, :5] = np.nan
    table = diffusion.table_text(rows)
    done = sonde("locate", tmp_path / "edges.csv", "-", "--top=3", input=table, status=4)
    first, second, third = csv.DictReader(done.stdout.splitlines())
    assert (first["node"], float(first["amplitude"])) == ("n4", pytest.approx(2, rel=1e-3))
    assert (second["node"], float(second["amplitude"])) == ("n15", pytest.approx(-1, rel=1e-3))
    assert float(second["probability"]) > 0.99 > 0.5 > float(third["probability"])
    assert "row 2: the readings are all at the background level" in done.stderr


def test_active_sampling_beats_random_in_the_published_experiment(tmp_path):
    flags = "--nodes=100", "--signals=8", "--readings=30", "--snr=15", "--json=-"
    rows = json.loads(sonde("simulate", *flags, "--svg", tmp_path / "plot.svg").stdout)
    last = {(r["graph"], r["sampler"]): r["error"] for r in rows if r["readings"] == 30}
    assert len(last) == 8
    for graph in ("G1", "G2"):
        assert max(last[graph, "active"], last[graph, "Anis"]) < last[graph, "random"] < 1
    lines = ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}g/{*}polyline")
    assert [len(line.get("points").split()) for line in lines] == [10] * 8
