"""Requests made up from openapi/ never give a 500, and each reply fits its description.
`--requests 2000 --seed N` is the long form."""

import json
from collections import Counter
from urllib.parse import quote, urlencode

from support.network import NODES, T0, create, reading

TEXTS = ["n1", "n2", "n7", "g", "r3", "1", "2023-11-14T22:30:00Z", "/a/0", "Europe/Paris"]
ODD_TEXTS = ["", " ", "..", "%", "é\n\"'<>", "x" * 300, "-1", "1e999", "nan", "9999-12-31", "\0"]
NUMBERS = [1, 2, 3, 0.5, 20.5, 60, T0, T0 + 3000]
ODD_NUMBERS = [0, -1, 1e-300, 1e300, -1e300, 2**31, 2**63 - 1, -(2**63), 1e15]
ODD_VALUES = [None, True, [], {}, [[]], [None], {"": {}}, *ODD_TEXTS, *ODD_NUMBERS]
LINES = ["time,node,value", "time,n1,n2", f"{T0},n1,20", f"{T0},20,21", "m,node=n1 value=2", "1 2"]


class Generator:
    """Values that mostly fit their schema, so that they get past the first check."""

    def __init__(self, contract, chance):
        self.contract, self.chance, self.oddness = contract, chance, 0

    def value(self, schema, depth=0):
        chance, schema = self.chance, self.contract.resolve(schema)
        if chance.random() < self.oddness or depth > 6:
            return chance.choice(ODD_VALUES)
        for key in "oneOf", "anyOf":
            if key in schema:
                return self.value(chance.choice(schema[key]), depth)
        if "allOf" in schema:
            parts = [self.value(part, depth) for part in schema["allOf"]]
            return {k: v for part in parts if isinstance(part, dict) for k, v in part.items()}
        if choices := schema.get("enum"):
            return chance.choice(choices)
        if "examples" in schema and chance.random() < 0.5:
            return chance.choice(schema["examples"])
        kind = schema.get("type", "object" if "properties" in schema else "string")
        return self.typed(chance.choice(kind) if isinstance(kind, list) else kind, schema, depth)

    def typed(self, kind, schema, depth):
        chance = self.chance
        if kind == "object":
            properties = schema.get("properties", {})
            return {
                name: self.value(part, depth + 1)
                for name, part in properties.items()
                if name in schema.get("required", ()) or chance.random() < 1.5 / len(properties)
            }
        if kind == "array":
            return [
                self.value(schema.get("items", {}), depth + 1) for _ in range(chance.randint(1, 3))
            ]
        if kind in ("number", "integer"):
            bounds = [schema[key] for key in ("minimum", "maximum") if key in schema]
            return chance.choice((NUMBERS if kind == "number" else [1, 2, 3]) + bounds)
        return {"boolean": chance.random() < 0.5, "null": None}.get(kind, chance.choice(TEXTS))

    def request(self, method, path):
        chance, query, url = self.chance, {}, path
        self.oddness = chance.choice([0, 0.05, 0.3])
        for parameter in self.contract.parameters(method, path):
            name, value = parameter["name"], self.value(parameter.get("schema", {}))
            text = value if isinstance(value, str) else json.dumps(value)
            if name in ("id", "bucket") and chance.random() < 0.9:
                text = "new" if method == "PUT" and path.endswith("{id}") else "field"
            if parameter["in"] == "path":
                url = url.replace(f"{{{name}}}", quote(text, safe=""))
            elif parameter["in"] == "query" and (
                parameter.get("required") or chance.random() < 0.25
            ):
                query[name] = text
        described = self.contract.operations[method, path].get("requestBody", {})
        content = self.contract.resolve(described).get("content", {})
        kind = chance.choice(sorted(content)) if content else None
        if kind and "json" in kind:
            body = self.value(content[kind].get("schema", {}))
            if isinstance(body, dict) and "wait" in body:
                body["wait"] = 0  # a long poll would only stall the test
            body = json.dumps(body)
        else:
            body = kind and "\n".join(chance.choices(LINES + ODD_TEXTS[:3], k=3))
        query.pop("wait", None)
        if "/record" in path:  # decades of rows would only stall the test
            query |= chance.choice([{"from": T0, "to": T0 + 20}, {"step": "9000d"}])
        return method, f"{url}?{urlencode(query)}" if query else url, body, kind


def test_no_request_gives_a_500(daemon, chance, request):
    generator, statuses = Generator(daemon.contract, chance), Counter()
    for method, path in sorted(daemon.contract.operations):
        for number in range(request.config.getoption("--requests")):
            if number % 25 == 0:
                for name in "field", "new":
                    daemon.request("DELETE", f"/v1/sessions/{name}")
                create(daemon, readings=len(NODES) * 2, clock=chance.choice(["data", "wall"]))
            made = generator.request(method, path)
            try:
                statuses[daemon.request(*made).status // 100] += 1
            except Exception as fault:
                fault.add_note(f"after {made!r:.2000}")
                raise
    print(statuses)
    assert statuses[2] > statuses.total() / 5, "too few requests got past the first checks"
    daemon.post(f"{create(daemon, 'after')}/readings", reading(0))
