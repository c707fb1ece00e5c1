"""The shipped dashboard's queries, put to the daemon and to promtool in Grafana's place."""

import csv
import json
import re
import subprocess
from urllib.parse import urlencode

import yaml

from support.daemon import ROOT
from support.session import Session, survey

TEXT = (ROOT / "docs/deploy/grafana.json").read_text()
VARIABLES = {
    "$session": "farm",
    "$node": "n1",
    "$quantity": "value",
    "${__from:date:iso}": "2023-11-14T12:00:00.123Z",
    "${__to:date:iso}": "2023-11-15T12:00:00.123Z",
    "${__interval_ms}": "3600000",
}


def queries():
    text = TEXT
    for name, value in VARIABLES.items():
        text = text.replace(name, value)
    dashboard = json.loads(text)
    variables = [each["query"] for each in dashboard["templating"]["list"]]
    targets = [target for panel in dashboard["panels"] for target in panel["targets"]]
    return targets + [query["infinityQuery"] for query in variables if isinstance(query, dict)]


def test_its_tables_have_the_columns_that_it_draws(daemon):
    Session(daemon, "farm").tell(survey())
    lengths = []
    for query in (each for each in queries() if "url" in each):
        parameters = {each["key"]: each["value"] for each in query["url_options"]["params"]}
        text = daemon.get(f"{query['url']}?{urlencode(parameters)}")
        rows = list(csv.DictReader(text.splitlines()))
        assert {column["selector"] for column in query["columns"]} <= set(rows[0])
        lengths.append(len(rows))
    assert lengths == [24, 40]


def test_its_expressions_are_sound_and_of_real_metrics(daemon, tmp_path):
    session = Session(daemon, stop={"target_sd": 0.1})
    session.tell([*survey(), {"node": "nobody", "value": 1}], "?gateway=g")
    served = set(re.findall(r"(?m)^sonde_\w+", daemon.get("/metrics")))
    assert set(re.findall(r"sonde_\w+", TEXT)) <= served
    expressions = [query["expr"] for query in queries() if "expr" in query]
    rules = [{"record": f"r{k}", "expr": each} for k, each in enumerate(expressions)]
    (tmp_path / "rules.yml").write_text(yaml.dump({"groups": [{"name": "g", "rules": rules}]}))
    subprocess.run(["promtool", "check", "rules", tmp_path / "rules.yml"], check=True)
