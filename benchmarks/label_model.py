"""A stand-in for a language model, which answers from a history's labels.

prefpolicy propose NAME.csv --llm "cmd:python benchmarks/label_model.py NAME.csv"

It finds each theme in the messages that NAME.labels.json gives it, and confirms every lesson.
"""

import json
import re
import sys
from pathlib import Path

from replay import read_rows


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def collect(request, export):
    themes = json.loads(export.with_suffix(".labels.json").read_bytes())["themes"]
    typed = {row["id"]: words(row["text"]) for row in read_rows(export)}

    def rows_of(message):
        """A request has no row ids, and its texts are redacted and cut. So take the most alike."""
        sent = words(message["text"])
        alike = {name: len(sent & each) / (len(sent | each) or 1) for name, each in typed.items()}
        best = max(alike.values())
        return {name for name in alike if alike[name] == best}

    messages = [(message, rows_of(message)) for message in request["messages"]]
    known = {each["text"]: each["id"] for each in request["lessons"]}
    for theme in themes:
        evidence = [
            {"n": message["n"], "quote": " ".join(message["text"].split()[:8])}
            for message, rows in messages
            if not rows.isdisjoint(theme["ids"])
        ]
        if evidence:
            yield {"id": known.get(theme["rule"]), "text": theme["rule"], "evidence": evidence}


def answer(request, export):
    if request["task"] == "collect":
        return {"lessons": list(collect(request, export))}
    if request["task"] == "confirm":
        return {"keep": [{"id": each["id"], "text": each["text"]} for each in request["lessons"]]}
    return {}


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin), Path(sys.argv[1]))))
