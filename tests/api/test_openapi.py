"""openapi/ and the route table describe the same API. Every test's replies are checked too."""

import re

import jsonschema
import pytest


def body_limits(daemon):
    routes = daemon.get("/v1/routes")["routes"]
    limits = {(r["method"], r["path"].replace("...}", "}")): r["body_limit"] for r in routes}
    assert len(limits) == len(routes)
    return limits


def test_every_route_is_described_and_nothing_else(daemon):
    assert set(body_limits(daemon)) == set(daemon.contract.operations)


def test_operations_are_complete(daemon):
    contract = daemon.contract
    limits = body_limits(daemon)
    names = [operation["operationId"] for operation in contract.operations.values()]
    assert len(set(names)) == len(names)
    for (method, path), operation in contract.operations.items():
        assert operation["summary"], (method, path)
        declared = {p["name"] for p in contract.parameters(method, path) if p["in"] == "path"}
        assert declared == set(re.findall(r"{(.*?)}", path)), (method, path)
        assert "requestBody" not in operation or limits[method, path] > 0, (method, path)


def test_every_operation_lists_its_errors_as_problems(daemon):
    contract = daemon.contract
    for where, operation in contract.operations.items():
        errors = [reply for status, reply in operation["responses"].items() if status >= "400"]
        assert errors, where
        for reply in map(contract.resolve, errors):
            assert reply["description"], where
            assert list(reply["content"]) == ["application/problem+json"], where


def test_exactly_the_operations_that_list_401_refuse_a_stranger(daemon):
    daemon.require_tokens()
    for (method, path), operation in daemon.contract.operations.items():
        url = re.sub(r"{.*?}", "1", path)
        reply = daemon.request(method, url, headers={"Authorization": "Bearer wrong"})
        assert (reply.status == 401) == ("401" in operation["responses"]), (method, path)


def test_an_error_that_is_not_listed_is_caught(daemon):
    reply = daemon.request("GET", "/v1/sessions/absent")
    with pytest.raises(AssertionError, match="does not describe"):
        daemon.contract.check("GET", "/v1/whoami", reply)


def test_schemas_are_json_schema(daemon):
    for schema in daemon.contract.document["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_a_reply_that_breaks_its_schema_is_caught(daemon):
    reply = daemon.request("GET", "/v1/whoami")
    reply.json["role"] = "owner"
    with pytest.raises(AssertionError, match="role"):
        daemon.contract.check("GET", "/v1/whoami", reply)
