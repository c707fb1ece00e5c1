"""How the page's own files are served."""

import gzip
import re


def parts(daemon):
    return ["/" + part for part in re.findall(r'(?:src|href)="([^"]+)"', daemon.get("/"))]


def test_each_file_comes_plain_or_gzipped_under_a_strict_policy(daemon):
    for path in ["/", *parts(daemon)]:
        plain = daemon.request("GET", path, headers={"Accept-Encoding": "br, gzip;q=0"})
        packed = daemon.request("GET", path, headers={"Accept-Encoding": "br, gzip;q=0.5"})
        assert plain.status == 200
        assert gzip.decompress(packed.body) == plain.body
        assert ("immutable" in plain.headers["Cache-Control"]) == (path != "/")
        policy = plain.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|\*|https?:|data:", policy)


def test_only_the_table_is_served(daemon):
    folder = parts(daemon)[0].rsplit("/", 2)[0]
    for name in ("package.json", "app/types.d.ts", "app", "app/../app/main.js"):
        daemon.get(f"{folder}/{name}", status=404)
    daemon.get("/assets/0/app/main.js", status=404)
