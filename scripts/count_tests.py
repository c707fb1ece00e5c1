#!/usr/bin/python3
"""Adds up JUnit reports as 'N passed, N failed, N skipped'. Fails if none ran or any failed."""

import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    marks = {child.tag for child in case}
    return (
        "failed" if marks & {"failure", "error"} else "skipped" if "skipped" in marks else "passed"
    )


if __name__ == "__main__":
    cases = (case for path in sys.argv[1:] for case in ElementTree.parse(path).iter("testcase"))
    counts = Counter(map(outcome, cases))
    print(", ".join(f"{counts[word]} {word}" for word in ("passed", "failed", "skipped")))
    sys.exit(counts["failed"] > 0 or counts["passed"] == 0)
