"""The record: its cells, its forms and its refusals."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

from support.daemon import Daemon
from support.record import HOUR, MATRICES, arrays, as_table, record_of, recorded, weather
from support.session import T0, Session, scatter, seconds, smooth

NODES = scatter(16)
TRUTH = weather(NODES, 600)  # more rows than one part has
OUTAGE = np.s_[490:530, :5]
SEEN = TRUTH.copy()
SEEN[OUTAGE] = np.nan
ESTIMATES = ("mean", "sd", "lower", "upper")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("record")).start()
    yield recorded(daemon, SEEN, unit="°C", time_zone="Europe/Paris")
    daemon.stop()


def hours(first, end):
    return {"from": T0 + first * HOUR, "to": T0 + end * HOUR}


def assert_agrees_with_estimates(session, record, rows):
    for row in rows:
        estimate = session.get("/estimate", time=record["times"][row], layout="columns")
        width = np.subtract(estimate["upper"], estimate["lower"])
        for name in ESTIMATES:
            assert (abs(record[name][row] - estimate[name]) < 0.08 * width).all(), (row, name)


def test_by_default_it_is_the_recording_without_its_gaps(site):
    record = record_of(site)
    assert (record["unit"], record["step"], record["warming_up"]) == ("°C", HOUR, False)
    assert record["ids"] == [node["id"] for node in NODES]
    assert list(map(seconds, record["times"])) == [T0 + HOUR * t for t in range(len(SEEN))]
    np.testing.assert_array_equal(record["value"], SEEN)
    np.testing.assert_array_equal(record["measured"], np.isfinite(SEEN))
    assert (record["lower"] < record["mean"]).all()
    assert (record["mean"] < record["upper"]).all()
    assert_agrees_with_estimates(site, record, (0, 100, 505, 511, 512, 598))


def test_a_long_outage_is_filled_well_and_honestly(site):
    record = record_of(site)
    mean, sd, lower, upper = (record[name][OUTAGE] for name in ESTIMATES)
    joined = pd.DataFrame(SEEN).interpolate().to_numpy()
    assert abs(mean - TRUTH[OUTAGE]).mean() < 0.15 * abs(joined - TRUTH)[OUTAGE].mean()
    assert ((lower <= TRUTH[OUTAGE]) & (TRUTH[OUTAGE] <= upper)).mean() >= 0.88
    assert (upper - lower).mean() < 8 * abs(mean - TRUTH[OUTAGE]).mean()
    assert sd.mean() > record["sd"][400:440, :5].mean()


def test_a_selection_has_the_same_cells(site):
    whole = record_of(site)
    part = arrays(site.get("/record", node="n7,n2,n7", step="2h", **hours(500, 510)))
    assert part["ids"] == ["n7", "n2"]
    assert part["times"] == whole["times"][500:510:2]
    width = part["upper"] - part["lower"]
    assert (abs(part["mean"] - whole["mean"][500:510:2, [7, 2]]) < 0.08 * width).all()
    np.testing.assert_array_equal(part["value"], SEEN[500:510:2, [7, 2]])


def test_a_reading_belongs_to_its_nearest_time(site):
    record = record_of(site, node="n9", step="25m", **hours(10, 13))
    nothing = np.nan
    expected = [
        SEEN[10, 9],
        nothing,
        SEEN[11, 9],
        nothing,
        nothing,
        SEEN[12, 9],
        nothing,
        SEEN[13, 9],
    ]
    np.testing.assert_array_equal(record["value"][:, 0], expected)


def test_the_future_is_the_forecast(site):
    record = record_of(site, **hours(598, 650))
    assert not record["measured"][2:].any()
    assert record["sd"][-1].min() > 5 * record["sd"][0].max()
    truth_range = TRUTH.min(), TRUTH.max()
    assert truth_range[0] < record["mean"].min() < record["mean"].max() < truth_range[1]
    for row in 2, 10, 51:
        estimate = site.get("/estimate", time=record["times"][row], layout="columns")
        assert (abs(record["mean"][row] - estimate["mean"]) < estimate["sd"]).all()


def test_the_forms_have_the_same_numbers(site):
    query = hours(480, 520)
    record = record_of(site, **query)
    text = site.get("/record.csv", **query)
    long = pd.read_csv(io.StringIO(text), parse_dates=["time"], float_precision="round_trip")
    assert list(long) == ["time", "node", *MATRICES]
    assert list(long["time"][::16]) == list(pd.to_datetime(record["times"]))
    assert list(long["node"][:16]) == record["ids"]
    assert len(text) < 70 * len(long)
    record["filled"] = np.where(record["measured"], record["value"], record["mean"])
    for name in MATRICES:
        np.testing.assert_array_equal(long[name], record[name].ravel())
    for name in "mean", "upper", "filled":
        text = site.get("/record.csv", wide=name, **query)
        wide = pd.read_csv(io.StringIO(text), index_col="time", float_precision="round_trip")
        assert (list(wide.index), list(wide)) == (record["times"], record["ids"])
        np.testing.assert_array_equal(wide, record[name])


@pytest.mark.parametrize(
    ("step", "length"),
    [("900", 900), ("15m", 900), ("15min", 900), ("1.5h", 5400), ("1d", 86400), ("100ms", 0.1)],
)
def test_steps_as_they_are_typed(site, step, length):
    record = site.get("/record", node="n0", step=step, to=T0 + 3 * length)
    assert [seconds(time) for time in record["times"]] == [T0 + k * length for k in range(3)]


def test_times_without_a_zone_are_the_sessions(site):
    record = site.get("/record", node="n0", to="2023-11-20 02:00", **{"from": "2023-11-20"})
    assert record["times"] == ["2023-11-19T23:00:00Z", "2023-11-20T00:00:00Z"]


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("record?step=0", 422, "step must be"),
        ("record?step=1y", 422, "such as 10m"),
        ("record?from=soon", 422, "from: "),
        (f"record?from={T0}&to={T0}", 422, "must be after from"),
        ("record?from=2030-01-01", 422, "give to as well"),
        ("record?to=2001-01-01", 422, "give from as well"),
        ("record?node=n1,barn", 404, "no node 'barn'"),
        ("record?node=", 422, "names no node"),
        ("record?wide=mean", 422, "no query parameter 'wide'"),
        ("record.csv?wide=median", 422, "wide must be"),
        ("record?step=1", 413, "at most 625000; take a longer step, fewer nodes or a shorter"),
        ("record?to=2200-01-01", 413, "record.csv"),
        ("record.csv?step=1ms&node=n1&from=1000-01-01&to=2200-01-01", 413, "at most 10000000;"),
    ],
)
def test_refusals_say_what_to_change(site, query, status, words):
    assert words in site.client.get(f"{site.path}/{query}", status=status)["detail"]


def test_without_readings_there_is_no_record(daemon):
    session = Session(daemon)
    query = f"?from={T0}&to={T0 + 60}&step=10"
    for view in "/record", "/record.csv" + query:
        assert "no reading" in daemon.get(session.path + view, status=409)["detail"]
    session.tell({"node": "n3", "value": 7, "time": T0 + 5})
    record = arrays(session.get("/record"))
    assert list(map(seconds, record["times"])) == [T0 + 5]
    assert record["value"][0, 3] == 7
    assert record["warming_up"]


def test_ids_stay_text(daemon):
    ids = ["=1+1", 'a,"b"', "c,d", "é"]
    session = Session(daemon, nodes=[node | {"id": i} for node, i in zip(NODES, ids, strict=False)])
    session.tell([{"node": i, "value": k, "time": T0} for k, i in enumerate(ids)])
    assert session.get("/record")["ids"] == ids
    assert session.get("/record", node="c,d")["ids"] == ["c,d"]
    guarded = ["'=1+1", *ids[1:]]
    assert [
        row["node"] for row in csv.DictReader(io.StringIO(session.get("/record.csv")))
    ] == guarded
    assert next(csv.reader(io.StringIO(session.get("/record.csv", wide="")))) == ["time", *guarded]


def test_the_cadence_of_uplinks_and_of_rounds(daemon):
    draw = np.random.default_rng(2)
    pushing, polled = Session(daemon, nodes=NODES), Session(daemon, nodes=NODES)
    phases = draw.uniform(0, 600, 16)
    times = T0 + phases + 603 * np.arange(12)[:, None] + draw.normal(0, 2, (12, 16))
    pushing.tell(
        [{"node": f"n{i}", "value": TRUTH[t, i], "time": x} for (t, i), x in np.ndenumerate(times)]
    )
    record = record_of(pushing)
    assert (record["step"], seconds(record["times"][0]) % 600) == (600, 0)
    assert record["measured"].sum() > 0.95 * times.size
    few = np.where(draw.random((40, 16)) < 0.2, TRUTH[:40], np.nan)
    polled.tell(as_table(NODES, few, T0 + 7, 450), content_type="text/csv")
    record = record_of(polled)
    assert (record["step"], seconds(record["times"][0])) == (450, T0 + 7)


@pytest.mark.parametrize("every", ["MS", "QS", "12MS"])
def test_readings_by_the_calendar_have_a_row_each(daemon, every):
    session = Session(daemon, nodes=NODES[:4])
    dates = pd.date_range("1950-01-01", periods=70, freq=every)
    table = pd.DataFrame(TRUTH[:70, :4], dates, [node["id"] for node in NODES[:4]])
    session.tell(table.to_csv(index_label="time"), content_type="text/csv")
    record = record_of(session)
    assert record["value"] == pytest.approx(table.to_numpy())
    offsets = np.array([seconds(time) for time in record["times"]]) - dates.astype(int) / 1e9
    assert np.abs(offsets).max() < 3 * 24 * HOUR


@pytest.mark.parametrize("step", [0.002, 0.1])
def test_rounds_on_a_fast_timer_are_told_apart(daemon, step):
    nodes = scatter(10)
    values = np.array([[smooth(node, k / 8) for node in nodes] for k in range(80)])
    session = Session(daemon, nodes=nodes)
    session.tell(as_table(nodes, values, step=step), content_type="text/csv")
    record = record_of(session)
    assert np.mean((record["lower"] <= values) & (values <= record["upper"])) > 0.95
    assert abs(record["mean"] - values).max() < 0.05


def test_a_held_reading_is_a_gap(daemon):
    values = TRUTH[:100].copy()
    values[50, 3] = 9999
    record = record_of(recorded(daemon, values))
    assert np.argwhere(record["measured"] == 0).tolist() == [[50, 3]]
    assert abs(record["mean"][50, 3] - TRUTH[50, 3]) < 0.6


def test_each_quantity_has_its_own(daemon):
    session = Session(daemon, nodes=NODES, quantities={"air": {"unit": "°C"}, "tiny": {}})
    for name, scale in ("air", 1), ("tiny", 1e-9):
        session.tell(
            as_table(NODES, scale * TRUTH[:30]), f"?quantity={name}", content_type="text/csv"
        )
    daemon.get(f"{session.path}/record", status=422)
    air, tiny = (record_of(session, quantity=name) for name in ("air", "tiny"))
    assert (air["quantity"], air["unit"], "unit" in tiny) == ("air", "°C", False)
    np.testing.assert_allclose(tiny["mean"], 1e-9 * air["mean"], rtol=0.01)
    assert session.get("/record.csv", quantity="air").split("\n")[1].endswith(",air")


def test_a_moved_node_is_where_it_was_at_each_time(daemon):
    places = [*NODES, NODES[5] | {"x": NODES[5]["x"] + 0.01}]
    both = weather(places, 200)
    truth = both[:, :16].copy()
    truth[100:, 0] = both[100:, 16]
    values = truth.copy()
    values[80:120, 0] = np.nan
    session = recorded(daemon, values[:100])
    move = {"id": "n0", "x": places[16]["x"], "y": places[16]["y"], "since": T0 + 99.5 * HOUR}
    session.patch("/graph", {"nodes": [move]})
    session.tell(as_table(NODES, values[100:], T0 + 100 * HOUR), content_type="text/csv")
    record = record_of(session)
    contrast = abs(both[80:120, 0] - both[80:120, 16]).mean()
    for span in np.s_[80:100], np.s_[100:120]:
        assert abs(record["mean"] - truth)[span, 0].mean() < 0.3 * contrast
    assert_agrees_with_estimates(session, record, (99, 100))


def test_directions_are_filled_across_north(daemon):
    truth = (8 * (TRUTH[:200] - 15)).round(1) % 360
    values = truth.copy()
    values[100:130, :3] = np.nan
    record = record_of(recorded(daemon, values, model={"period": 360}))
    assert 0 <= record["mean"].min() <= record["mean"].max() <= 360
    assert abs((record["mean"] - truth + 180) % 360 - 180)[100:130, :3].mean() < 4


def test_the_paper_preset_has_one_map_for_all_times(daemon):
    session = recorded(daemon, TRUTH[:3], model={"preset": "paper"})
    record = record_of(session, **hours(0, 5))
    assert (record["mean"] == record["mean"][0]).all()
    assert record["measured"].mean(axis=1).tolist() == [1, 1, 1, 0, 0]
    assert_agrees_with_estimates(session, record, (0, 4))


def assert_a_day_is_filled(daemon, count, shape):
    """Each node repeats shape(hour of the day in radians, node) with little noise."""
    nodes, draw = scatter(count), np.random.default_rng(count)
    truth = 20 + np.array([[shape(t * np.pi / 12, node) for node in nodes] for t in range(200)])
    truth += draw.normal(0, 0.02, truth.shape)
    hidden = draw.random(truth.shape) < 0.2
    hidden[0] = hidden[-1] = False
    hidden[25:33] = True
    record = record_of(recorded(daemon, np.where(hidden, np.nan, truth), nodes))
    assert abs(record["mean"] - truth)[~hidden].max() < 0.15
    assert abs(record["mean"] - truth)[hidden].max() < 0.8
    assert ((record["lower"] <= truth) & (truth <= record["upper"]))[hidden].mean() > 0.9


@pytest.mark.parametrize("count", [4, 7])
def test_a_cycle_that_each_node_meets_at_its_own_hour(daemon, count):
    assert_a_day_is_filled(daemon, count, lambda hour, node: 3 * np.sin(hour + node["y"]))


@pytest.mark.parametrize("count", [1, 4])
def test_a_cycle_keeps_its_third_harmonic(daemon, count):
    assert_a_day_is_filled(daemon, count, lambda hour, _: 3 * np.sin(hour) + np.sin(3 * hour))
