"""Holds real replies to the OpenAPI document that the daemon serves."""

import re
from urllib.parse import urlsplit

import jsonschema

METHODS = ("get", "put", "post", "patch", "delete")
UNROUTED_PROBLEMS = {400, 404, 405, 503}
PROBLEM = jsonschema.Draft202012Validator(
    {
        "type": "object",
        "required": ["type", "title", "status", "detail"],
        "properties": {"detail": {"type": "string", "minLength": 1}},
    }
)
LARGEST_CHECKED = 200_000  # bytes; the validator takes about a second a megabyte


def pattern_of(path):
    """OpenAPI cannot say so, but a last parameter other than the session may take slashes."""
    rest = re.sub(r"\\{(?!id)\w+\\}$", ".+", re.escape(path))
    return re.compile(re.sub(r"\\{\w+\\}", "[^/]+", rest))


class Contract:
    def __init__(self, document):
        self.document = document
        self.resolver = jsonschema.RefResolver.from_schema(document)
        self.operations = {
            (method.upper(), path): operation
            for path, item in document["paths"].items()
            for method, operation in item.items()
            if method in METHODS
        }
        self.patterns = [
            (pattern_of(path), path)
            for path in sorted(document["paths"], key=lambda path: -path.count("/"))
        ]

    def resolve(self, node):
        while "$ref" in node:
            node = self.resolver.resolve(node["$ref"])[1]
        return node

    def parameters(self, method, path):
        shared = self.document["paths"][path].get("parameters", [])
        return [
            self.resolve(p) for p in shared + self.operations[method, path].get("parameters", [])
        ]

    def find(self, method, url):
        for pattern, path in self.patterns:
            if (method, path) in self.operations and pattern.fullmatch(urlsplit(url).path):
                return self.operations[method, path]
        return None

    def check(self, method, url, reply):
        where = f"{method} {url[:200]} gave {reply.status}"
        assert reply.status != 500, f"{where}: {reply.body[:500]}"
        if method == "HEAD":
            return
        if reply.status >= 400:
            assert reply.type == "application/problem+json", f"{where} as {reply.type}"
            PROBLEM.validate(reply.json)
            assert reply.json["status"] == reply.status, where
        if reply.status in (429, 503):
            assert reply.headers["Retry-After"].isdigit(), where

        operation = self.find(method, url)
        if operation is None:
            assert reply.status in UNROUTED_PROBLEMS, f"{where}, which openapi/ does not describe"
            return
        keys = (str(reply.status), f"{reply.status // 100}XX", "default")
        response = next(filter(None, map(operation["responses"].get, keys)), None)
        assert response is not None, f"{where}, which openapi/ does not describe"
        content = self.resolve(response).get("content", {})
        if not reply.body and not content:
            return
        described = content.get(reply.type, content.get("*/*"))
        assert described is not None, f"{where} as {reply.type}, which openapi/ does not describe"
        if "json" in reply.type and len(reply.body) <= LARGEST_CHECKED:
            # A resolver keeps a stack, so threads cannot share one.
            resolver = jsonschema.RefResolver("", self.document)
            validator = jsonschema.Draft202012Validator(
                described.get("schema", {}), resolver=resolver
            )
            fault = jsonschema.exceptions.best_match(validator.iter_errors(reply.json))
            assert not fault, f"{where}: at {fault.json_path}, {fault.message[:500]}"
