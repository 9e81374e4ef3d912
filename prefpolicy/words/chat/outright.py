"""Recognise "I prefer ..." and the like, whatever the subject, by the form of the sentence.

One mention makes a proposal. So a statement may come with a doubt, which the person is shown.

Only English forms are known. Since the subject is not judged, "I don't like cabbage" is proposed
too, and the person dismisses it.
"""

import re
from enum import Enum

from prefpolicy.words.chat.cues import DEMONSTRATIVE, PASSING, plain
from prefpolicy.words.chat.substance import says_something
from prefpolicy.words.lexicon import FUNCTION_WORDS
from prefpolicy.words.tokens import words_of

#: The most words in a sentence that becomes a rule by being said once.
MAX_STATED = 12


class Statement(Enum):
    """Whether some words state a preference. The value of a doubtful one is shown as the reason."""

    NONE = "it states nothing"
    SURE = "saying it once is enough"
    AT_HAND = "it is about the thing at hand"
    MAYBE_AT_HAND = "it may be about the thing at hand"
    PERSONAL = "it seems to be about you"
    FOR_NOW = "it may be meant only for now"
    MILD = "it may be meant only for one task"
    WITH_TASK = "it came with a task, and may hold only for that"
    QUESTION = "it is part of a question, or unfinished"
    CLAUSE = "it is part of a longer sentence"
    LONG = f"it is too long, at over {MAX_STATED} words"
    PASSAGE = "it is part of a long message, which may be a draft"
    RELAYED = "an agent relayed it"

    @property
    def is_doubtful(self) -> bool:
        return self not in (Statement.NONE, Statement.SURE)


_FRAME = (
    r"(?:(?:from[ ]now[ ]on|going[ ]forward|in[ ](?:the[ ])?future|in[ ]general|as[ ]a[ ]rule"
    r"|note[ ]that|(?:for|in)[ ](?:(?:this|our|my)[ ]\w+|\w+s)),?[ ]"
    r"|(?:when(?:ever)?|for|in)[ ][^,]{3,60},[ ]"
    r"|(?P<preamble>.+?(?:[,;:]|[ ][-–—]|[ ](?:but|and|because))[ ]))??"
)
_ADVERBS = r"(?:(?:really|much|just|do|also|generally|usually|strongly|definitely|absolutely)[ ])*"
_STATEMENT = rf"""(?x){_FRAME}(?:
        (?P<remember>(?:always\ )?(?:remember|keep\ in\ mind|don't\ forget)(?:\ that|[,:])?\ )
            (?=i(?:'m)?\ )
        |(?:i|we)(?:(?:'d|\ would)(?=\ (?:always|never|like\ you)))?\ {_ADVERBS}(?:
            (?P<always>(?:always|never(?:\ ever)?|(?:don't|do\ not)\ ever)\ (?:want|prefer|like)
                |(?:want|need|like)\ you\ to\ (?:always|never))
            |(?:like|love)(?=\ (?:it\ )?when\ you\ )|prefer
            |(?P<dislike>(?:don't|do\ not)\ {_ADVERBS}like|dislike|hate|can't\ stand))[ ]
        |my\ preference\ is\ (?:for\ |to\ )?
        |(?P<mild>i(?:'m|\ am)\ not\ a\ fan\ of
            |i\ {_ADVERBS}(?:like|love|never\ use(?:\ the)?
                |(?:only\ )?want(?:\ (?:all|every|no|you\ to\ be|my(?=\ \w+s\ )))?
                |(?:don't|do\ not)\ want(?:\ you\ to|(?:\ to\ \w+)?(?:\ any(?:\ more)?)?))
            |i(?:'d|\ would)\ (?:prefer|rather)(?:\ have|\ you(?:\ didn't|\ not)?)?)[ ]
    )(?P<rest>.+)"""
#: Every `_STATEMENT` holds this.
FIRST_PERSON = r"(?i)\b(?:i|my|we)\b"
# A preference about one particular thing: "I prefer your version".
_AT_HAND = rf"""(?x)(?-x:{DEMONSTRATIVE})
    |(?:yours?|his|hers?|him|them|theirs?|mine|ours|both|either|neither|what|where
        |how\ (?!you\ (?:always|keep))|that(?!\ you\ (?!\w+ed\b))|it(?!\ (?:when|if)\ )
        |to\ (?:say|ask|admit|bother|be\ a|break\ it|wait|\w+\ (?:\w+\ )?(?:the|it|that|them))
        |not\ to(?:\ say)?\W*$|\#?(?:\d+|[a-d])\W*$)\b
    |.*\b(?:ones?|former|latter|(?:this|that)\ (?:much|way))\W*$"""
# "Chapter 3", "plan B" and "Monday" are most often one thing too. "PEP 8 naming" is not.
_NUMBERED = r"""(?x)
    (?:\w+\ \#?(?:\d{1,3}|a(?!\ )|[b-d]|two|three)|(?:mon|tues|wednes|thurs|fri|satur|sun)day)
    (?:[.!?]*$|,|'s|\ (?:\w+\ the|of|over|at|with|as|because|but|much|very|better|though)\b)"""
# "The ending" is one thing, and "the Oxford comma" is not. The form seldom tells them apart.
_DEFINITE = r"""(?x)the\ (?!(?:words?|terms?|phrases?|use\ of
        |\w+\ (?:comma|voice|tense|person|system|spelling))\b)
    (?!.*\b(?:over|rather\ than|instead\ of|every|all|always|in\ general)\b)"""
# A place or a time, as in "a call at 3", or a hedge.
_THIS_TIME = (
    r"\b(?:here|this (?!repo|project|codebase|book|novel)\w+"
    r"|(?:next|last) (?:week|month|night|time)"
    r"|(?:an?|the) (?:\w+ ){1,2}(?:at|on) (?:\d\w*|noon|\w+day)|since|first,? (?:and )?then"
    r"|i (?:think|guess)|maybe|probably|but (?:whatever|it's|that's)|just kidding|lol)\b"
)
# "I hate editing the file by hand" and "I hate my job" ask for nothing.
_OWN_CHORE = r"being |\w+ing (?:(?:the|my|an?|to|it)\b|.*\b(?:by hand|manually|myself)\b)"
_EVENT = r"i (?:\w+ )?(?:(?!need)\w+ed|said|told|sent|was|had|gave|made|wrote|left)\b"


def preference_in(sentence: str) -> Statement:
    text = plain(re.sub(r"(?i)\bremember[,:] (?=i\b)", "remember that ", sentence))
    found = re.search(FIRST_PERSON, text) and re.match(_STATEMENT, text)
    if not found or not _names_a_subject(found):
        return Statement.NONE
    said = _judged(found, is_question=sentence.endswith("?"))
    # "I like this one", and a mild wish amid other talk, are ordinary talk and are not kept.
    if found["mild"]:
        return Statement.MILD if said is Statement.SURE else Statement.NONE
    return Statement.NONE if said is Statement.AT_HAND and found["preamble"] else said


def _judged(found: re.Match[str], *, is_question: bool) -> Statement:
    rest, says_it_lasts = found["rest"], found["always"] or found["remember"]
    if not says_it_lasts and re.match(_AT_HAND, rest):
        return Statement.AT_HAND
    if re.match(_OWN_CHORE, rest) or (found["dislike"] and rest.startswith("my ")):
        return Statement.PERSONAL
    if not says_it_lasts and (re.match(_DEFINITE, rest) or re.match(_NUMBERED, rest)):
        return Statement.MAYBE_AT_HAND
    if is_question:
        return Statement.QUESTION
    if found["preamble"]:
        return Statement.CLAUSE
    is_passing = re.search(f"{PASSING}|{_THIS_TIME}", found.string)
    return Statement.FOR_NOW if is_passing else Statement.SURE


def _names_a_subject(found: re.Match[str]) -> bool:
    """False for "I hate it", "I don't want to go" and "remember that I sent it"."""
    rest, words = found["rest"], words_of(found["rest"])
    if found["remember"]:
        return says_something(rest) and not re.match(_EVENT, rest)
    if found["mild"]:
        return says_something(rest) and words[0] not in FUNCTION_WORDS
    return not FUNCTION_WORDS.issuperset(words)
