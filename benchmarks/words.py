"""Time the miners of words, calls and revisions on generated evidence of growing size.

python benchmarks/words.py [--rows 10000 100000] [--model NAME] [--only chat rejections ...]
"""

import argparse
import json
import random
import time
from pathlib import Path

from prefpolicy.learn.candidate import PastRule
from prefpolicy.learn.matches.candidates import learn_calls
from prefpolicy.learn.remarks.feedback import mine_feedback
from prefpolicy.learn.remarks.remarks import mine_remarks
from prefpolicy.learn.revisions.miner import mine_revisions
from prefpolicy.policy.rule import Rule
from prefpolicy.store.item import Evidence, Item
from prefpolicy.words.chat.corrections import corrections_in
from prefpolicy.words.engine import load_meaning

SAMPLE = Path(__file__).parent / "data" / "clusters.dev.jsonl"
MESSAGES = [json.loads(line)["text"] for line in SAMPLE.read_text("utf-8").splitlines()]
WORDS = sorted({word for text in MESSAGES for word in text.split() if word.isalpha()})
RULES = [
    PastRule(Rule(id=f"rule-{number}", text=text), "known")
    for number, text in enumerate([text for text in MESSAGES if corrections_in(text)][:20])
]


def sentence(chance):
    """A message with two words added, so that nearly all differ."""
    return " ".join([chance.choice(MESSAGES).rstrip("."), *chance.choices(WORDS, k=2)])


def evidence(rows, make):
    items = [make()._replace(id=f"{number:010x}") for number in range(rows)]
    kept = [item for item in items if item.outcome == "kept"]
    return Evidence([item for item in items if item.outcome != "kept"], kept)


def chat(rows, chance, meaning):
    said = [text for _ in range(rows) for text in corrections_in(sentence(chance))]
    found = evidence(len(said), lambda: Item("", "correction", text=said.pop()))
    return mine_remarks(found, RULES, meaning)


def rejections(rows, chance, meaning):
    def call():
        arguments = {"to": f"user{chance.randrange(rows // 4)}@example.com", "urgent": False}
        outcome = chance.choice(["reject", "reject", "reject", "kept"])
        return Item("", outcome, tool="send_email", before=arguments, text=sentence(chance))

    found = evidence(rows, call)
    return learn_calls(found, []) + mine_remarks(found, RULES, meaning)


def edits(rows, chance, meaning):
    def call():
        before, after = ({"amount": chance.randrange(rows // 4)} for _ in range(2))
        return Item("", chance.choice(["edit", "kept"]), tool="pay", before=before, after=after)

    return learn_calls(evidence(rows, call), [])


def feedback(rows, chance, meaning):
    def remark():
        text = chance.choice(["perfect", "too wordy", sentence(chance)])
        return Item("", "feedback", kind=chance.choice(["summary", "email"]), text=text)

    return mine_feedback(evidence(rows, remark), RULES, meaning)


def revisions(rows, chance, meaning):
    def revision():
        words = " ".join(chance.choices(MESSAGES, k=5)).split()
        kept = [word for word in words if word != "never" and chance.random() > 0.05]
        return Item("", "revision", before=" ".join(words), after=" ".join(kept))

    return mine_revisions(evidence(rows, revision))


def main():
    cases = {case.__name__: case for case in (chat, rejections, edits, feedback, revisions)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--model", default="none", help="a name, a folder, or none")
    parser.add_argument("--only", nargs="+", choices=cases, default=cases)
    options = parser.parse_args()
    meaning = load_meaning({"model": options.model}, cache=None, notify=lambda _: None)
    for name in options.only:
        for rows in options.rows:
            start = time.process_time()
            count = len(cases[name](rows, random.Random(0), meaning))
            seconds = time.process_time() - start
            print(
                f"{name}: {rows:,} rows, {count:,} candidates, {seconds:.1f} s of CPU", flush=True
            )


if __name__ == "__main__":
    main()
