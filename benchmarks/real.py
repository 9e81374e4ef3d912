"""Score the rules that `scan` finds in real, labelled chat and review comments.

python benchmarks/real.py FOLDER [NAME ...] [--llm SPEC] [--list]

FOLDER holds NAME.csv or NAME.json beside NAME.labels.json, whose `themes` each have a `rule` and
the `ids` of the messages that support it. With --llm, a model reads each whole history in one run,
as after `init`. `replay.py` feeds it a little at a time.

A theme is a wish that came up in three conversations. A `ready` candidate with a count of three or
more is right if at least two, and half, of the messages that it cites belong to one theme that no
stronger candidate took. Precision is right candidates over all such candidates, and recall is right
candidates over themes. `max_open` and the cap hold nothing back.

For docs/figures.md, the themes were model-labelled in one reading. The labels of the review
comments list only some of each theme's comments, so a right rule that cites more of them counts as
wrong. The model that was scored had seen no labels, but unlike one behind --llm, it could remember
earlier requests. The weak model was SmolLM2-360M-Instruct (8-bit, a context of 8,192 tokens) behind
llama.cpp's server. It was offered two people's newest 100 messages with `--llm-batch 5000`, and its
quotes were not in the messages.

The chat is from the public GitHub repositories specstoryai/getspecstory, lightfastai/lightfast,
melagiri/code-insights, roo-oliv/monodreams, obsessiondb/chkit, ktsu-dev/BlastMerge,
PackmindHub/context-evaluator, entireio/cli (two people) and edobry/minsky. The review comments are
one maintainer's on scaffold-eth-2 and speedrunethereum, from
technophile-04/grumpy-carlos-personality-fetcher. None of that text is in this repository.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

LIMITS = ("--llm-limit", "10000", "--llm-timeout", "3600")


def scan(folder, *arguments):
    command = [sys.executable, "-m", "prefpolicy", "-C", folder, "scan", "--json"]
    done = subprocess.run([*command, *arguments], stdout=subprocess.PIPE, check=True)
    found = json.loads(done.stdout)["candidates"]
    return [each for each in found if each["status"] in ("ready", "proposed")]


def matches(candidates, themes):
    """Each candidate with its theme: one that has at least two and half of the cited messages."""
    free = list(themes)
    for candidate in candidates:
        cited = {row.partition("#")[0] for row in candidate["evidence"]}
        best = max(free, key=lambda theme: len(cited & set(theme["ids"])), default=None)
        is_right = best and len(cited & set(best["ids"])) >= max(2, len(cited) / 2)
        yield candidate, free.pop(free.index(best)) if is_right else None


def figures(right, proposed, themes):
    precision = f"{right / proposed:.2f}" if proposed else "   -"
    recall = f"{right / themes:.2f}"
    return f"precision {precision} ({right}/{proposed})  recall {recall} ({right}/{themes})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--llm", default="none")
    parser.add_argument("--list", action="store_true", help="print every candidate")
    given = parser.parse_args()
    labels = {path.name.partition(".")[0]: path for path in given.folder.glob("*.labels.json")}
    totals = []
    for name in given.names or sorted(labels):
        themes = json.loads(labels[name].read_bytes())["themes"]
        [export] = (path for path in given.folder.glob(f"{name}.*") if path != labels[name])
        with tempfile.TemporaryDirectory() as empty:
            found = scan(empty, export.resolve(), "--llm", given.llm, *LIMITS)
        recurring = [each for each in found if each["count"] >= 3]
        pairs = list(matches(recurring, themes))
        totals.append((sum(bool(theme) for _, theme in pairs), len(pairs), len(themes)))
        print(f"{name:18}{figures(*totals[-1])}  stated once or twice {len(found) - len(pairs)}")
        for each, theme in pairs if given.list else ():
            print(f"  {'right' if theme else 'wrong'} {each['count']:3} {each['text']}")
        for each in found if given.list else ():
            if each not in recurring:
                print(f"        {each['count']:3} {each['text']}")
    print(f"{'all':18}{figures(*map(sum, zip(*totals, strict=True)))}")


if __name__ == "__main__":
    main()
