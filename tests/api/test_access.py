"""Tokens, roles, TLS and rate limits."""

import base64
import contextlib
import re
import signal
import ssl
import stat
import subprocess

import pytest

from support.daemon import sonde, wait_until
from support.network import create, reading

SESSION = "/v1/sessions/{id}"
# The policy, stated apart from the route table so that a slip in the table fails a test.
PUBLIC = {"/healthz", "/readyz", "/ping", "/health", "/", "/assets/{file...}"}
GATEWAYS_MAY_POST = re.compile(r"(/api/v2)?/write|/query|.*/(next|readings|commands|webhook.*)")
QUESTIONS_WITH_A_BODY = {f"{SESSION}/estimate", f"{SESSION}/placement"}  # they change nothing


def concrete(route, session="mine"):
    return re.sub(r"{.*?}", "1", route["path"].replace("{id}", session))


def refused(client, route, session="mine"):
    status = client.request(route["method"], concrete(route, session)).status
    return status if status in (401, 403) else None


def test_the_route_table_follows_the_policy(daemon):
    for route in daemon.get("/v1/routes")["routes"]:
        method, path = route["method"], route["path"]
        assert not route["public"] or (method == "GET" and path in PUBLIC), route
        if method != "GET":
            is_question = method == "POST" and path in QUESTIONS_WITH_A_BODY
            assert "viewer" not in route["roles"] or is_question, route
            assert "gateway" not in route["roles"] or GATEWAYS_MAY_POST.fullmatch(path), route


@pytest.mark.parametrize("role", ["gateway", "viewer", "bridge", "admin"])
def test_each_route_admits_just_its_roles(daemon, role):
    create(daemon, "mine")
    routes = daemon.get("/v1/routes")["routes"]
    client = daemon.client(daemon.create_token("holder", role))
    for route in routes:
        assert refused(client, route) == (None if role in route["roles"] else 403), route


@pytest.mark.parametrize("token", [None, "sonde_" + "0" * 64])
def test_only_public_routes_serve_strangers(daemon, token):
    routes = daemon.get("/v1/routes")["routes"]
    daemon.create_token("someone", "viewer")
    client = daemon.client(token)
    for route in routes:
        assert refused(client, route) == (None if route["public"] else 401), route


@pytest.mark.parametrize("role", ["gateway", "viewer", "admin"])
def test_a_limited_token_reaches_no_other_session(daemon, role):
    create(daemon, "mine")
    create(daemon, "rival7", readings=3)
    routes = daemon.get("/v1/routes")["routes"]
    client = daemon.client(daemon.create_token("holder", role, "mine"))
    for route in routes:
        if route["path"].startswith(SESSION):
            assert refused(client, route, "rival7") == 403, route
            assert refused(client, route) == (None if role in route["roles"] else 403), route
        elif route["method"] == "GET":
            assert b"rival7" not in client.request("GET", concrete(route)).body, route
    client.post("/api/v2/write?bucket=rival7", "m,node=n0 value=1", "text/plain", status=403)
    assert daemon.require_tokens().get("/v1/sessions/rival7")["readings"] == 3


def test_a_gateway_cannot_act_as_another(daemon):
    path = create(daemon.require_tokens())
    north = daemon.client(daemon.create_token("north", "gateway"))
    north.post(f"{path}/next", {"gateway": "south"}, status=403)
    north.get(f"{path}/next?gateway=south", status=403)
    north.post(f"{path}/readings?gateway=south", reading(0), status=403)
    north.post(f"{path}/next", {})
    north.post(f"{path}/readings", reading(0))
    gateways = daemon.get(f"{path}/gateways")["gateways"]
    assert [(gateway["name"], gateway["readings"]) for gateway in gateways] == [("north", 1)]


def test_bearer_token_and_basic_are_all_accepted(daemon):
    token = daemon.create_token("grafana", "viewer", "a", "b")
    basic = [base64.b64encode(pair.encode()).decode() for pair in (f"any:{token}", f"{token}:")]
    for value in f"Bearer {token}", f"token  {token}", *(f"Basic {pair}" for pair in basic):
        holder = daemon.get("/v1/whoami", headers={"Authorization": value})
        assert (holder["name"], holder["role"], holder["sessions"]) == (
            "grafana",
            "viewer",
            ["a", "b"],
        )
    for value in (
        token,
        "Bearer",
        "Basic",
        "Basic =",
        "Basic Og==",
        "Basic !!!!",
        f"Bearer {token[:-1]}",
    ):
        daemon.get("/v1/whoami", headers={"Authorization": value}, status=401)
    daemon.get(f"/v1/whoami?token={token}", status=401)


def test_tokens_are_kept_hashed_and_out_of_the_log(start_daemon):
    daemon = start_daemon("--log-level", "debug").require_tokens()
    token = daemon.token
    create(daemon, readings=1)
    daemon.request("GET", f"/v1/sessions/field?token={token}")
    daemon.request("GET", f"/{token}")
    daemon.stop()
    listed = sonde("token", "list", "--db", daemon.db).stdout
    assert re.search(r"^[0-9a-f]{8} +admin .* admin +\(all\)$", listed, re.MULTILINE)
    assert "event=request method=PUT" in daemon.log
    for file in daemon.folder.iterdir():
        assert token[6:].encode() not in file.read_bytes(), file
        assert file.name == "log" or stat.S_IMODE(file.stat().st_mode) == 0o600, file


def test_revoking_takes_effect_at_once_and_leaves_the_door_shut(daemon):
    old, new = (daemon.client(daemon.create_token("mast", "gateway")) for _ in range(2))
    old.get("/v1/whoami")
    first_id = sonde("token", "list", "--db", daemon.db).stdout.splitlines()[1].split()[0]
    sonde("token", "revoke", first_id, "--db", daemon.db)
    old.get("/v1/whoami", status=401)
    new.get("/v1/whoami")
    sonde("token", "revoke", "mast", "--db", daemon.db)
    new.get("/v1/whoami", status=401)
    daemon.get("/v1/whoami", status=401)
    assert "no token has" in sonde("token", "revoke", "mast", "--db", daemon.db, status=1).stderr


def test_a_damaged_token_file_admits_nobody(daemon):
    daemon.require_tokens().get("/v1/whoami")
    file = daemon.folder / "sonde.db.tokens"
    whole = file.read_text()
    file.write_text(whole[:-20])
    daemon.get("/v1/whoami", status=401)
    daemon.get("/healthz")
    file.write_text(whole)
    daemon.get("/v1/whoami")


def test_bad_token_commands_say_why(tmp_path):
    def complaint(*arguments, status=1):
        return sonde("token", *arguments, "--db", tmp_path / "a.db", status=status).stderr

    assert "--role ROLE" in complaint("create", "a", status=2)
    assert "gateway, viewer, bridge or admin" in complaint("create", "a", "--role", "root")
    assert "printable" in complaint("create", "a\nb", "--role", "admin")
    assert not list(tmp_path.iterdir())


def test_listening_beyond_loopback_needs_a_token(tmp_path):
    done = sonde("serve", "--listen", "0.0.0.0:0", "--db", tmp_path / "a.db", status=1)
    assert "sonde token create" in done.stderr


def test_tokens_can_be_required_before_any_exists(start_daemon):
    daemon = start_daemon("--require-tokens")
    daemon.get("/readyz")
    daemon.get("/v1/sessions", status=401)
    daemon.require_tokens().get("/v1/sessions")


@pytest.mark.parametrize(
    "header", [{"Host": "farm.example"}, {"Origin": "https://a.example"}, {"Forwarded": "for=x"}]
)
def test_a_proxy_or_another_site_needs_a_token(daemon, header):
    for path in "/v1/sessions", "/healthz":
        assert "sonde token create" in daemon.get(path, headers=header, status=403)["detail"]
    daemon.require_tokens().get("/v1/sessions", headers=header)


def test_each_token_has_its_own_rate_limit(start_daemon):
    daemon = start_daemon("--rate-limit", "0.01")
    eager, other = (daemon.client(daemon.create_token(name, "viewer")) for name in "ab")
    eager.get("/v1/whoami")
    reply = eager.request("GET", "/v1/whoami")
    assert reply.status == 429
    assert 50 < int(reply.headers["Retry-After"]) <= 100
    eager.get("/healthz")
    other.get("/v1/whoami")


def make_certificate(folder, name):
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names, *files], check=True, capture_output=True)
    return certificate, key


def test_tls(start_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path, "own")
    trust = ssl.create_default_context(cafile=certificate)
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key, tls=trust).require_tokens()
    path = create(daemon, readings=3000)
    assert daemon.get(path)["readings"] == 3000
    assert daemon.connection.sock.version() == "TLSv1.3"
    daemon.sonde("dump", "field", tmp_path / "dump", "--ca-file", certificate)
    daemon.sonde("load", "copy", tmp_path / "dump", "--ca-file", certificate)

    serve = (
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--db",
        tmp_path / "a.db",
        "--tls-cert",
        certificate,
    )
    other_key = make_certificate(tmp_path, "other")[1]
    assert "both a certificate and a key" in sonde(*serve, status=1).stderr
    assert "matching pair" in sonde(*serve, "--tls-key", other_key, status=1).stderr


def test_a_renewed_certificate_is_taken_up_on_sighup(start_daemon, tmp_path):
    certificate, key = make_certificate(tmp_path, "own")
    renewed, renewed_key = make_certificate(tmp_path, "renewed")
    old, new = (ssl.PEM_cert_to_DER_cert(file.read_text()) for file in (certificate, renewed))
    trust = ssl.create_default_context(cadata=old + new)
    daemon = start_daemon("--tls-cert", certificate, "--tls-key", key, tls=trust)

    def served_after(event):
        daemon.process.send_signal(signal.SIGHUP)
        wait_until(lambda: f"event={event}" in daemon.log)
        with contextlib.closing(daemon.client()) as client:
            client.get("/healthz")
            return client.connection.sock.getpeercert(True)

    renewed.replace(certificate)
    assert served_after("certificate_kept") == old
    renewed_key.replace(key)
    assert served_after("certificate_reloaded") == new
    daemon.get("/healthz")
    assert daemon.connection.sock.getpeercert(True) == old


def test_sighup_without_tls_does_no_harm(daemon):
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: "event=nothing_to_reload" in daemon.log)
    daemon.get("/healthz")
