"""`sonde fill` and `sonde export record`."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from support.daemon import sonde
from support.record import HOUR, arrays, as_node_list, as_table, record_of, recorded, weather
from support.session import T0, scatter

NODES = scatter(8)
IDS = [node["id"] for node in NODES]
TRUTH = weather(NODES, 1100)  # three parts
SEEN = TRUTH.copy()
SEEN[500:520, 0] = SEEN[40:45, 1] = np.nan


@pytest.fixture
def fill(tmp_path):
    (tmp_path / "nodes.csv").write_text(as_node_list(NODES))

    def run(table, *options, **more):
        return sonde("fill", "nodes.csv", "-", *options, input=table, cwd=tmp_path, **more)

    return run


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), float_precision="round_trip", **options)


def test_it_gives_what_a_daemon_gives(fill, daemon, tmp_path):
    done = fill(as_table(NODES, SEEN), "--json")
    assert "1100 times from 2023-11-15T00:00:00Z, every 3600 s" in done.stderr
    session = recorded(daemon, SEEN)
    own, served = arrays(json.loads(done.stdout)), record_of(session)
    assert (own["ids"], own["times"]) == (served["ids"], served["times"])
    np.testing.assert_array_equal(own["value"], SEEN)
    for name in "mean", "sd", "lower", "upper":
        np.testing.assert_allclose(own[name], served[name], atol=0.02)

    query = {"node": "n0,n3", "step": "2h", "wide": "filled", "to": T0 + 50 * HOUR}
    options = [f"--{name}={value}" for name, value in query.items()]
    daemon.sonde("export", session.name, "record", *options, "-o", tmp_path / "saved.csv")
    assert (tmp_path / "saved.csv").read_text() == session.get("/record.csv", **query)


def test_a_filled_table_keeps_the_readings(fill, tmp_path):
    assert fill(as_table(NODES, SEEN[:100]), "--wide", "filled", "-o", "out.csv").stdout == ""
    filled = frame((tmp_path / "out.csv").read_text(), index_col="time")
    assert list(filled) == IDS
    gaps = np.isnan(SEEN[:100])
    np.testing.assert_array_equal(filled.to_numpy()[~gaps], TRUTH[:100][~gaps])
    assert abs(filled.to_numpy() - TRUTH[:100])[gaps].max() < 0.8


def test_several_quantities_with_the_options_of_an_import(fill):
    lines = ["Wann;Ort;air;damp"] + [
        f"{1 + t // 24:02}.03.2024 {t % 24:02}:00;{node};{x};{50 - x:.2f}".replace("nan", "")
        for t in range(60)
        for node, x in zip(IDS, SEEN[t], strict=True)
    ]
    options = ["--time-column=Wann", "--node-column=Ort", "--zone=Europe/Berlin", "--dates=dmy"]
    options += ["--quantities=air,damp", "--only=n1,n0", "--from=2024-03-02 16:00"]
    long = frame(fill("\n".join(lines), *options).stdout)
    assert long.iloc[0][["time", "node", "measured"]].tolist() == ["2024-03-02T15:00:00Z", "n1", 0]
    air, damp = (long[long["quantity"] == name] for name in ("air", "damp"))
    np.testing.assert_array_equal(air["value"], SEEN[40:60, [1, 0]].ravel())
    np.testing.assert_allclose(damp["mean"], 50 - TRUTH[40:60, [1, 0]].ravel(), atol=0.8)
    wide = frame(fill("\n".join(lines), *options, "--wide=mean").stdout, index_col="time")
    assert list(wide) == ["n1 air", "n1 damp", "n0 air", "n0 damp"]
    np.testing.assert_array_equal(wide.to_numpy().ravel(), long["mean"])
    assert "one quantity" in fill("\n".join(lines), *options, "--json", status=1).stderr


def test_bad_readings_are_told_of_and_filled(fill):
    values = TRUTH[:80].copy()
    values[30, 2], values[60, 5] = -999, 90
    settings = '{"valid_range": {"min": -40}}'
    done = fill(as_table(NODES, values), "--settings", settings, "--wide=filled", status=4)
    assert "line 32: the value is outside valid_range" in done.stderr
    assert "1 of 639 readings look faulty" in done.stderr
    np.testing.assert_allclose(frame(done.stdout, index_col="time"), TRUTH[:80], atol=0.8)


def test_equal_readings_bring_a_warning(fill):
    assert "intervals are a guess" in fill(as_table(NODES, np.ones((5, 8)))).stderr


def test_a_long_step_finds_its_readings_among_very_many(fill):
    values = np.tile(TRUTH, (64, 1))
    table = as_table(NODES, values, step=60)
    found = frame(fill(table, "--step=1d", "--wide=value", "--to=2024-01-02").stdout, index_col=0)
    np.testing.assert_array_equal(found, values[::1440][:48])


@pytest.mark.parametrize(
    ("rows", "option", "status", "words"),
    [
        (5, "--step=fortnightly", 2, "step must be"),
        (5, "--wide=all", 2, "wide must be"),
        (5, "--settings=[]", 2, "JSON object"),
        (5, "--only=barn", 1, "no node 'barn'"),
        (50, "--step=1ms", 1, "take a longer step"),
        (0, "--step=1h", 1, "no readings"),
    ],
)
def test_a_refusal_leaves_the_file_as_it_was(fill, tmp_path, rows, option, status, words):
    (tmp_path / "out.csv").write_text("before")
    assert (
        words in fill(as_table(NODES, SEEN[:rows]), option, "-o", "out.csv", status=status).stderr
    )
    assert (tmp_path / "out.csv").read_text() == "before"
