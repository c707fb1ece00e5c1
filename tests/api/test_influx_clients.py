"""InfluxDB's own Python client, and the requests and statuses of Telegraf and ChirpStack."""

import pytest
from influxdb import InfluxDBClient
from influxdb.exceptions import InfluxDBClientError

NODES = [{"id": f"n{i}", "x": i % 4, "y": i // 4} for i in range(12)]
SESSION = "/v1/sessions/s"
FORM = "application/x-www-form-urlencoded"


@pytest.fixture
def fed(daemon):
    daemon.put(SESSION, {"nodes": NODES})
    return daemon


def connect(daemon, **options):
    client = InfluxDBClient("127.0.0.1", daemon.port, database="s", **options)
    client._session.trust_env = False  # or it would use the environment's proxy
    return client


def stored(daemon):
    return [
        (r["node"], r["value"], r["time"]) for r in daemon.get(f"{SESSION}/readings")["readings"]
    ]


@pytest.mark.parametrize("gzip", [False, True])
def test_the_client_pings_creates_and_writes_in_every_precision(fed, gzip):
    client = connect(fed, gzip=gzip)
    assert client.ping().startswith("1.8")
    assert client.get_list_database() == [{"name": "s"}]
    client.create_database("s")
    when = "2023-11-14T22:00:00Z"
    precisions = [None, "n", "u", "ms", "s", "m", "h"]
    for k, precision in enumerate(precisions):
        fields = {"temperature": 20.5, "note": 'a "b"\nc\\', "ok": True}
        point = {"measurement": "air", "tags": {"node": f"n{k}"}, "time": when, "fields": fields}
        assert client.write_points([point], precision, retention_policy="autogen")
    assert stored(fed) == [(f"n{k}", 20.5, when) for k in range(len(precisions))]


def test_the_client_is_told_what_cannot_be_done(fed):
    client = connect(fed)
    with pytest.raises(InfluxDBClientError, match="there is no session 'new'"):
        client.create_database("new")
    with pytest.raises(InfluxDBClientError, match="SHOW DATABASES"):
        client.drop_database("s")
    assert fed.get(SESSION)["readings"] == 0


def test_a_token_is_the_password_and_shows_only_its_sessions(fed):
    fed.require_tokens().put("/v1/sessions/other", {"nodes": NODES})
    token = fed.create_token("logger", "gateway", "s")
    client = connect(fed, password=token)
    assert client.get_list_database() == [{"name": "s"}]
    with pytest.raises(InfluxDBClientError, match="403"):
        client.create_database("other")
    with pytest.raises(InfluxDBClientError, match="401"):
        connect(fed).write_points(["air,node=n1 t=1"], protocol="line")
    assert client.write_points(["air,node=n1 t=1"], protocol="line")
    with pytest.raises(InfluxDBClientError, match="403"):
        client.write_points(["air,node=n1 t=1"], protocol="line", database="other")
    fed.token = None
    assert fed.get("/health")["status"] == "pass"
    fed.post(f"/write?db=s&u=logger&p={token}", "air,node=n1 t=1", "text/plain", status=401)


def test_telegraf_creates_its_database_with_a_form(fed):
    assert fed.post("/query", "q=CREATE+DATABASE+%22s%22", FORM) == {
        "results": [{"statement_id": 0}]
    }
    for form in "", "q=%ff", "q=%", "q=CREATE+DATABASE+s%3B+DROP+DATABASE+s":
        assert fed.post("/query", form, FORM, status=400)["error"]


@pytest.mark.parametrize(
    "path", ["/api/v2/write?bucket=s", "/api/v2/write?bucket=s/rp", "/write?db=s"]
)
def test_a_batch_for_a_session_not_yet_made_is_to_be_sent_again(daemon, path):
    assert (
        "no session 's'"
        in daemon.post(path, "air,node=n1 t=1", "text/plain", status=503)["message"]
    )
    daemon.put(SESSION, {"nodes": NODES})
    daemon.post(path, "air,node=n1 t=1", "text/plain", status=204)
    assert len(stored(daemon)) == 1


@pytest.mark.parametrize(
    ("path", "status"), [("/api/v2/write?bucket=s", 429), ("/write?db=s", 503)]
)
def test_a_rate_limit_gives_the_status_on_which_each_version_retries(start_daemon, path, status):
    daemon = start_daemon("--rate-limit", "0.001")
    daemon.put(SESSION, {"nodes": NODES})
    daemon.require_tokens()
    daemon.token = daemon.create_token("logger", "gateway")
    daemon.post(path, "", "text/plain", status=204)
    daemon.post(path, "", "text/plain", status=status)


def test_chirpstack_writes_its_link_and_status_before_any_measurement(fed):
    tags, path = "dev_eui=01,device_name=n1", "/write?db=s&precision=u&rp="
    link = f"device_uplink,{tags} f_cnt=1i,rssi=-60i,snr=1.000000,value=1i"
    for body in link, f"device_status_battery_level,{tags} value=48.430000":
        fed.post(path, body, "text/plain")
    assert stored(fed) == []
    fed.post(path, f"device_frmpayload_data_temperature,{tags} value=25.4\n{link}", "text/plain")
    assert [row[1] for row in stored(fed)] == [25.4]
