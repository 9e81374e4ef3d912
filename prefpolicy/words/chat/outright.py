"""Recognise "I prefer ..." and the like. One mention makes a proposal, so the test is strict."""

import re

from prefpolicy.words import lexicon
from prefpolicy.words.chat.cues import plain
from prefpolicy.words.chat.substance import says_something
from prefpolicy.words.tokens import term, words_of

_FRAME = (
    r"(?:(?:from[ ]now[ ]on|going[ ]forward|in[ ](?:the[ ])?future|in[ ]general|as[ ]a[ ]rule"
    r"|note[ ]that|(?:for|in)[ ](?:(?:this|our)[ ](?:project|repo|book)|(?:my[ ])?\w+s)),?[ ])?"
)
_ADVERBS = r"(?:(?:really|much|just|do|also|generally|usually|strongly|definitely|absolutely)[ ])*"
_STATEMENT = rf"""(?x){_FRAME}(?:
        (?P<remember>(?:always\ )?(?:remember|keep\ in\ mind|don't\ forget)(?:\ that|[,:])?\ )
            (?=i(?:'m)?\ )
        |i\ {_ADVERBS}(?:
            (?P<always>(?:always|never(?:\ ever)?|(?:don't|do\ not)\ ever)\ (?:want|prefer|like))
            |(?:like|love)(?=\ (?:it\ )?when\ you\ )
            |prefer|(?:don't|do\ not)\ {_ADVERBS}like|dislike|hate|can't\ stand)[ ]
        |my\ preference\ is\ (?:for\ |to\ )?
    )(?P<rest>.+)"""
#: Every `_STATEMENT` holds this.
FIRST_PERSON = r"(?i)\b(?:i|my)\b"
# A preference about one particular thing: "I prefer the second option".
_AT_HAND = r"""(?x)(?:this|these|those|your|yours|his|hers?|him|them|theirs?|mine|ours|both
        |either|neither|what|where|how\ (?!you\ (?:always|keep))
            |that(?!\ you\ (?!\w+ed\b))|it(?!\ (?:when|if)\ you)
        |to\ (?:say|ask|admit|bother|be\ a|break\ it|wait|\w+\ (?:\w+\ )?(?:the|it|that|them))
            |not\ to(?:\ say)?\W*$|(?:option|version|variant|approach|plan|draft)\b
        |(?:chapter|line|page|scene|slide|step|paragraph)\ \d+
        |(?:number\ )?\#?\d+\W*$|[a-d]\W*$|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b
      |the\ (?!(?:words?|terms?|phrases?|use\ of|\w+\ (?:comma|voice
          |tense|person|system|spelling))\b)
        (?!.*\b(?:over|rather\ than|instead\ of|every|all|always|in\ general)\b)
      |.*\b(?:ones?|option|version|former|latter|(?:this|that)\ (?:much|way))\W*$"""
_PASSING = (
    r"\b(?:for now|right now|today|tomorrow|tonight|yesterday|here"
    r"|this (?!repo|project|codebase)\w+"
    r"|(?:an?|the) (?:\w+ )?(?:meeting|call|appointment|flight|deadline) (?:at|on|in)|but whatever"
    r"|i (?:think|guess)|maybe|probably|since|first,? (?:and )?then"
    r"|next (?:week|month)|last (?:week|night|time)|just kidding|but (?:it's|that's) fine|lol)\b"
)
# "I hate editing the file by hand" is about the person's own work, and asks for nothing.
_OWN_CHORE = r"\w+ing (?:(?:the|my|an?|to|it)\b|.*\b(?:by hand|manually|myself)\b)"
_EVENT = r"i (?:\w+ )?(?:(?!need)\w+ed|said|told|sent|was|had|gave|made|wrote|left)\b"
_WORK = frozenset(map(term, [*lexicon.CRAFT, *lexicon.TOPICS, *lexicon.COMMANDS]))


def states_preference(sentence: str) -> bool:
    """Whether a sentence is like "I prefer tabs", and not like "I prefer the second one"."""
    text = re.sub(r"(?i)\bremember[,:] (?=i\b)", "remember that ", sentence)
    found = re.match(_STATEMENT, plain(text))
    if not found or sentence.endswith("?"):
        return False
    rest = found["rest"]
    if re.search(_PASSING, rest) or re.match(_OWN_CHORE, rest) or not says_something(rest):
        return False
    if found["remember"]:
        return not re.match(_EVENT, rest)
    # A taste in food is no rule for an agent.
    is_about_work = not _WORK.isdisjoint(map(term, words_of(rest)))
    return is_about_work and (bool(found["always"]) or not re.match(_AT_HAND, rest))
