"""Score the telling of lasting corrections from other chat, or fit its weights.

python benchmarks/chat.py [--held-out] [--mistakes]
python benchmarks/chat.py --train
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np

from prefpolicy.language.chat.corrections import WEIGHTS, corrections_in, strip_injected
from prefpolicy.language.chat.features import features
from prefpolicy.language.chat.prose import paragraphs

DATA = Path(__file__).parent / "data"
HELD_OUT = "held-out"
FOLDS = 5
#: A feature is used if this many training sentences have it, and kept if it weighs this much.
MIN_SENTENCES, MIN_WEIGHT = 3, 0.05
#: How hard weights are pulled to zero. Cues are trusted more than single words and pairs.
CUE_PENALTY, WORD_PENALTY = 0.1, 1.0


def read_sets():
    return {
        path.name.split(".")[1]: list(map(json.loads, path.read_text("utf-8").splitlines()))
        for path in sorted(DATA.glob("messages.*.jsonl"))
    }


def sentences_of(row):
    found = paragraphs(strip_injected(row["text"]))
    return [features(sentence.own) for paragraph in found for sentence in paragraph]


def regression(examples):
    """Weights for (features, label) pairs, by Newton's method."""
    counts = Counter(name for names, _ in examples for name in names)
    names = sorted(name for name, count in counts.items() if count >= MIN_SENTENCES)
    x = np.array([[name in present for name in names] for present, _ in examples], float)
    y = np.array([label for _, label in examples], float)
    penalty = np.array(
        [WORD_PENALTY if name.startswith("word") or "+" in name else CUE_PENALTY for name in names]
    )
    w = np.zeros(len(names))
    for _ in range(8):
        p = 1 / (1 + np.exp(-x @ w))
        curvature = (x.T * (p * (1 - p))) @ x + np.diag(penalty)
        w -= np.linalg.solve(curvature, x.T @ (p - y) + penalty * w)
    pairs = zip(names, w.tolist(), strict=True)
    return {name: round(weight, 2) for name, weight in pairs if abs(weight) >= MIN_WEIGHT}


def train(rows):
    """Labels are on messages, so a first fit picks the sentence that makes each a correction."""
    messages = [(sentences_of(row), row["is_preference"]) for row in rows]
    clear = [(one, label) for all_, label in messages for one in all_ if not label or not all_[1:]]
    first = regression(clear)
    picked = [
        (max(all_, key=lambda one: sum(first.get(name, 0) for name in sorted(one))), True)
        for all_, label in messages
        if label and all_[1:]
    ]
    return regression(clear + picked)


def report(name, rows, answers, mistakes):
    pairs = list(zip(rows, answers, strict=True))
    right = sum(row["is_preference"] and bool(found) for row, found in pairs)
    said, true = sum(map(bool, answers)), sum(row["is_preference"] for row in rows)
    print(
        f"{name}: {len(rows)} messages, precision {right / said:.2f} ({right}/{said}), "
        f"recall {right / true:.2f} ({right}/{true})"
    )
    for row, found in pairs if mistakes else ():
        if row["is_preference"] != bool(found):
            print("  wrongly taken:" if found else "  missed:", ascii(found or row["text"])[:160])


def cross_validate(sets, mistakes):
    """Judge each message with weights that were fitted without it."""
    folds = [
        train([row for rows in sets.values() for at, row in enumerate(rows) if at % FOLDS != fold])
        for fold in range(FOLDS)
    ]
    for name, rows in sets.items():
        answers = [corrections_in(row["text"], folds[at % FOLDS]) for at, row in enumerate(rows)]
        report(f"{name}, cross-validated", rows, answers, mistakes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--train", action="store_true", help=f"write {WEIGHTS.name}")
    parser.add_argument("--held-out", action="store_true", help="score the shipped weights")
    parser.add_argument("--mistakes", action="store_true", help="list them for the training sets")
    options = parser.parse_args()
    sets = read_sets()
    held_out = sets.pop(HELD_OUT)
    if options.train:
        weights = train([row for rows in sets.values() for row in rows])
        WEIGHTS.write_text(json.dumps(weights, indent=0) + "\n", encoding="utf-8")
        print(f"Wrote {len(weights)} weights.")
    elif options.held_out:
        report(HELD_OUT, held_out, [corrections_in(row["text"]) for row in held_out], False)
    else:
        cross_validate(sets, options.mistakes)


if __name__ == "__main__":
    main()
