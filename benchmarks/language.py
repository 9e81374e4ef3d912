"""Score the grouping of paraphrases and the relating of rules, or time a large log.

python benchmarks/language.py [--model NAME] [--sets dev tuning held-out coding] [--mistakes]
python benchmarks/language.py [--model NAME] --scale 10000 [--english]

A language model wrote and labelled the texts in `data/`, and no person checked them. Thresholds and
guards were fitted to the dev, tuning and coding sets. The held-out sets were scored while the
thresholds were chosen, but their texts were not read. They are small: one group is about 2 points
of recall, and so is one duplicate. The thresholds suit the default model, so score another before
using it.

A group of three or more is right if at least 80% of it is one true group. Recall counts the true
groups of three or more that were found. A pair is flagged if it is `duplicate` or `similar`, and
blocked if it is `duplicate`.

The groups that are missed mostly share few words, as "shorter responses" and "get to the point" do.
A wrong group is usually a right one and another correction on the same subject. An opposite with no
word of refusal can pass the guards, as "blur licence plates" and "licence plates must stay
readable" do. Two values for one choice are seen as a contradiction only if they are amounts or on a
built-in list of alternatives.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from prefpolicy.words.engine import load_meaning
from prefpolicy.words.sentence import read_sentence

DATA = Path(__file__).parent / "data"
SETS = ("dev", "tuning", "held-out", "coding")


class MemoryCache:
    def __init__(self):
        self.vectors = defaultdict(dict)
        self.added = 0

    def get_vectors(self, model, texts):
        return {text: self.vectors[model][text] for text in texts if text in self.vectors[model]}

    def put_vectors(self, model, vectors):
        self.vectors[model].update(vectors)
        self.added += len(vectors)


def read_logs(kind, name):
    return [
        [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
        for path in sorted(DATA.glob(f"{kind}.{name}*.jsonl"))
    ]


def share(part, whole):
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "-"


def small_logs(rows):
    """For each true group, three of its texts among five one-offs."""
    chance = random.Random(0)
    by_label = defaultdict(list)
    for row in rows:
        by_label[row["label"]].append(row)
    one_offs = by_label.pop(None)
    groups = [group for group in by_label.values() if len(group) >= 3]
    return [chance.sample(group, 3) + chance.sample(one_offs, 5) for group in groups]


def topic_logs(rows):
    """For each word that several one-offs share, a log of those alone. None holds a group."""
    by_word = defaultdict(list)
    for row in rows:
        if row["label"] is None:
            for term in sorted({word.term for word in read_sentence(row["text"]).words}):
                by_word[term].append(row)
    return [log[:10] for log in by_word.values() if len(log) >= 3]


def score_topics(meaning, logs, mistakes):
    wrong = 0
    for rows in logs:
        largest = max(meaning.group([row["text"] for row in rows]), key=len)
        wrong += len(largest) >= 3
        if mistakes and len(largest) >= 3:
            print("  mixed:", " | ".join(rows[index]["text"] for index in largest))
    return f"wrongly proposed in {share(wrong, len(logs))}"


def score_groups(meaning, logs, mistakes):
    proposals = correct = found = true = 0
    for rows in logs:
        sizes = Counter(row["label"] for row in rows if row["label"])
        hits = set()
        for group in meaning.group([row["text"] for row in rows]):
            if len(group) < 3:
                continue
            label, count = Counter(rows[index]["label"] for index in group).most_common(1)[0]
            proposals += 1
            if label and count >= 0.8 * len(group):
                correct += 1
                hits.add(label)
            elif mistakes:
                print("  mixed:", " | ".join(rows[index]["text"] for index in group))
        found += len(hits)
        true += sum(size >= 3 for size in sizes.values())
    return f"precision {share(correct, proposals)}, recall {share(found, true)}"


def score_pairs(meaning, logs, mistakes):
    said = defaultdict(Counter)
    for row in (row for rows in logs for row in rows):
        kind, score = meaning.relate([row["a"]], [row["b"]])[0][0]
        said[row["label"]][kind] += 1
        if mistakes and kind != row["label"]:
            print(f"  {row['label']} as {kind} {score:.2f}: {row['a']} | {row['b']}")
    same, opposite, other = said["duplicate"], said["contradiction"], said["distinct"]
    hard = opposite + other
    return (
        f"flagged {share(same['duplicate'] + same['similar'], same.total())}, "
        f"blocked {share(same['duplicate'], same.total())}, "
        f"wrongly blocked {share(hard['duplicate'], hard.total())}, "
        f"contradictions named {share(opposite['contradiction'], opposite.total())}, "
        f"distinct warned {share(other['similar'] + other['contradiction'], other.total())}"
    )


def score_apart(meaning, logs, mistakes):
    """How often two rules that are no duplicates would share a group in a log of their own."""
    together = Counter()
    rows = [row for rows in logs for row in rows if row["label"] != "duplicate"]
    for row in rows:
        if len(meaning.group([row["a"], row["b"]])) == 1:
            together[row["label"]] += 1
            if mistakes:
                print(f"  {row['label']} grouped: {row['a']} | {row['b']}")
    labels = Counter(row["label"] for row in rows)
    return ", ".join(f"{label} {share(together[label], labels[label])}" for label in sorted(labels))


def score_unrelated(meaning, logs):
    """The warnings about a policy whose rules all differ: the one-offs of a log."""
    said = Counter()
    for rows in logs:
        texts = [row["text"] for row in rows if row["label"] is None]
        for at, row in enumerate(meaning.relate(texts, texts)):
            said.update(relation.kind for relation in row[:at])
    warned = said["similar"] + said["contradiction"]
    return f"{said['duplicate']} blocked and {warned} warned of {said.total():,} pairs"


def large_log(count, english):
    """Distinct texts, each made of a correction and a few words of another."""
    chance = random.Random(0)
    seeds = [row["text"] for rows in read_logs("clusters", "") for row in rows]
    texts = set()
    while len(texts) < count:
        text = " ".join([chance.choice(seeds), *chance.choice(seeds).split()[-3:]])
        if not english or read_sentence(text).is_english:
            texts.add(text)
    return sorted(texts)


def peak_memory():
    try:
        import resource
    except ImportError:
        return "unknown"
    unit = 1 if sys.platform == "darwin" else 1024
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6:.0f} MB"


def time_scale(settings, texts):
    cache = MemoryCache()
    for run, log in (("first run", texts), ("rerun", [*texts, "a correction not seen before"])):
        cache.added, start, cpu = 0, time.perf_counter(), time.process_time()
        meaning = load_meaning(settings, cache=cache, notify=print)
        groups = meaning.group(log)
        print(
            f"{run}: {len(log):,} texts, {len(groups):,} groups, {cache.added:,} embedded, "
            f"{time.perf_counter() - start:.0f} s ({time.process_time() - cpu:.0f} s of CPU), "
            f"peak {peak_memory()}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", help="a name, a folder, or none")
    parser.add_argument("--multilingual-model", help="a name, a folder, or none")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--mistakes", action="store_true", help="list what went wrong")
    parser.add_argument("--scale", type=int, metavar="TEXTS", help="time a log of this size")
    parser.add_argument("--english", action="store_true", help="keep that log to English")
    options = parser.parse_args()
    settings = {key: getattr(options, key) for key in ("model", "multilingual_model")}
    if options.scale:
        time_scale(settings, large_log(options.scale, options.english))
        return
    meaning = load_meaning(settings, cache=None, notify=print)
    for name in options.sets:
        logs = read_logs("clusters", name)
        if logs:
            small = [log for rows in logs for log in small_logs(rows)]
            topics = [log for rows in logs for log in topic_logs(rows)]
            print(f"{name} groups:", score_groups(meaning, logs, options.mistakes))
            print(f"{name} small logs:", score_groups(meaning, small, options.mistakes))
            print(f"{name} logs on one topic:", score_topics(meaning, topics, options.mistakes))
            print(f"{name} unrelated rules:", score_unrelated(meaning, logs))
        pairs = read_logs("pairs", name)
        print(f"{name} wrongly grouped:", score_apart(meaning, pairs, options.mistakes))
        print(f"{name} pairs:", score_pairs(meaning, pairs, options.mistakes))


if __name__ == "__main__":
    main()
