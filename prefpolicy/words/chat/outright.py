"""Recognise "I prefer ..." and the like, whatever the subject, by the form of the sentence.

One mention makes a proposal. So a statement may come with a doubt, which the person is shown.
"""

import re

from prefpolicy.words.chat.cues import plain
from prefpolicy.words.chat.substance import says_something
from prefpolicy.words.lexicon import FUNCTION_WORDS
from prefpolicy.words.tokens import words_of

AT_HAND = "it is about the thing at hand"
PERSONAL = "it seems to be about you"
PASSING = "it may be meant only for now"
MILD = "it may be meant only for one task"
MAYBE_AT_HAND = "it may be about the thing at hand"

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
        |(?:i|we)\ {_ADVERBS}(?:
            (?P<always>(?:always|never(?:\ ever)?|(?:don't|do\ not)\ ever)\ (?:want|prefer|like)
                |(?:want|need)\ you\ to\ (?:always|never))
            |(?:like|love)(?=\ (?:it\ )?when\ you\ )|prefer
            |(?P<dislike>(?:don't|do\ not)\ {_ADVERBS}like|dislike|hate|can't\ stand))[ ]
        |my\ preference\ is\ (?:for\ |to\ )?
        |(?P<mild>i(?:'m|\ am)\ not\ a\ fan\ of
            |i\ {_ADVERBS}(?:like|(?:don't|do\ not)\ want(?:\ any|\ you\ to)?)
            |i(?:'d|\ would)\ (?:prefer|rather)(?:\ have|\ you(?:\ didn't|\ not)?)?)[ ]
    )(?P<rest>.+)"""
#: Every `_STATEMENT` holds this.
FIRST_PERSON = r"(?i)\b(?:i|my|we)\b"
# A preference about one particular thing: "I prefer the second option".
_AT_HAND = r"""(?x)(?:this|these|those|your|yours|his|hers?|him|them|theirs?|mine|ours|both
        |either|neither|what|where|how\ (?!you\ (?:always|keep))
            |that(?!\ you\ (?!\w+ed\b))|it(?!\ (?:when|if)\ you)
        |to\ (?:say|ask|admit|bother|be\ a|break\ it|wait|\w+\ (?:\w+\ )?(?:the|it|that|them))
            |not\ to(?:\ say)?\W*$|(?:option|version|variant|approach|plan|draft)\b
        |(?:chapter|line|page|scene|slide|step|paragraph)\ \d+
        |(?:number\ )?\#?\d+\W*$|[a-d]\W*$|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b
      |.*\b(?:ones?|option|version|former|latter|(?:this|that)\ (?:much|way))\W*$"""
# "The ending" is one thing, and "the Oxford comma" is not. The form seldom tells them apart.
_DEFINITE = r"""(?x)the\ (?!(?:words?|terms?|phrases?|use\ of
        |\w+\ (?:comma|voice|tense|person|system|spelling))\b)
    (?!.*\b(?:over|rather\ than|instead\ of|every|all|always|in\ general)\b)"""
_PASSING = (
    r"\b(?:for now|right now|today|tomorrow|tonight|yesterday|here"
    r"|this (?!repo|project|codebase|book|novel)\w+"
    r"|(?:an?|the) (?:\w+ )?(?:meeting|call|appointment|flight|deadline) (?:at|on|in)|but whatever"
    r"|i (?:think|guess)|maybe|probably|since|first,? (?:and )?then"
    r"|next (?:week|month)|last (?:week|night|time)|just kidding|but (?:it's|that's) fine|lol)\b"
)
# "I hate editing the file by hand" and "I hate my job" ask for nothing.
_OWN_CHORE = r"being |\w+ing (?:(?:the|my|an?|to|it)\b|.*\b(?:by hand|manually|myself)\b)"
_EVENT = r"i (?:\w+ )?(?:(?!need)\w+ed|said|told|sent|was|had|gave|made|wrote|left)\b"


def preference_doubt(sentence: str) -> str | None:
    """Why a stated preference may be no rule. Empty if it is one, and None if none is stated."""
    text = plain(re.sub(r"(?i)\bremember[,:] (?=i\b)", "remember that ", sentence))
    found = re.search(FIRST_PERSON, text) and re.match(_STATEMENT, text)
    if not found or not _names_a_subject(found):
        return None
    doubt = _doubt(found, is_question=sentence.endswith("?"))
    # "I like this one", and a mild wish amid other talk, are ordinary talk and are not kept.
    if found["mild"]:
        return None if doubt else MILD
    return None if doubt == AT_HAND and found["preamble"] else doubt


def _doubt(found: re.Match[str], *, is_question: bool) -> str:
    rest, says_it_lasts = found["rest"], found["always"] or found["remember"]
    if not says_it_lasts and re.match(_AT_HAND, rest):
        return AT_HAND
    if re.match(_OWN_CHORE, rest) or (found["dislike"] and rest.startswith("my ")):
        return PERSONAL
    if not says_it_lasts and re.match(_DEFINITE, rest):
        return MAYBE_AT_HAND
    if is_question:
        return "it is part of a question"
    if found["preamble"]:
        return "it is part of a longer sentence"
    return PASSING if re.search(_PASSING, found.string) else ""


def _names_a_subject(found: re.Match[str]) -> bool:
    """False for "I hate it", "I don't want to go" and "remember that I sent it"."""
    rest, words = found["rest"], words_of(found["rest"])
    if found["remember"]:
        return says_something(rest) and not re.match(_EVENT, rest)
    if found["mild"]:
        return says_something(rest) and words[0] not in FUNCTION_WORDS
    return not FUNCTION_WORDS.issuperset(words)
