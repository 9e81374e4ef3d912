"""Invented chapters, and the edits that a writer makes to them."""

import random
import re

TAGS = ("exclaimed", "muttered", "demanded", "retorted", "whispered", "barked")
ADVERBS = ("softly", "angrily", "slowly", "wearily", "quietly", "sharply", "gently", "coldly")
SENTENCE = re.compile(r"[^.\n]+\. ?")
_VERBS = ("walked to", "looked at", "turned from", "waited by", "pointed at", "leaned on")
_THINGS = ("gate", "stove", "window", "boat", "ladder", "bridge", "barn", "mirror", "piano", "well")
_SORTS = ("old", "broken", "green", "narrow", "wet", "empty", "heavy", "cold", "small", "far")


def story(chapters=6):
    """In the first person and the past tense, with many dialogue tags and adverbs."""
    dice = random.Random(0)

    def sentence():
        thing, adverb = f"{dice.choice(_SORTS)} {dice.choice(_THINGS)}", dice.choice(ADVERBS)
        return dice.choice(
            [
                f'"Mind the {thing}," {dice.choice(TAGS)} {dice.choice(["Tom", "Ada"])}.',
                f"Then I {dice.choice(_VERBS)} the {thing} {adverb}, and my hand was numb.",
                f"The {thing} was behind me, and rain {adverb} filled the yard.",
                "Nobody spoke.",
            ]
        )

    def paragraph():
        return " ".join(sentence() for _ in range(12))

    return ["\n\n".join(paragraph() for _ in range(4)) for _ in range(chapters)]


def edited(chapters, edit, **fields):
    return [
        {"event_type": "revision", "before": each, "after": edit(each), **fields}
        for each in chapters
    ]


def plain_tags(text):
    return re.sub("|".join(TAGS), "said", text)


def no_adverbs(text):
    return re.sub(r" \w+ly\b", "", text)


def third_person(text):
    return re.sub(r"\b(I|my|me)\b", lambda w: {"I": "he", "my": "his", "me": "him"}[w[0]], text)


def present_tense(text):
    return re.sub(r"(?<=\w\w\w)ed\b", "s", text).replace(" was ", " is ").replace("spoke", "speaks")
