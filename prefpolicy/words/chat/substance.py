"""Whether a sentence says anything, whether it is an order, and how clear it is."""

import re
from functools import lru_cache

from prefpolicy.words.chat import cues
from prefpolicy.words.lexicon import ENGLISH, FOREIGN, FUNCTION_WORDS, VERBS, word_set
from prefpolicy.words.tokens import words_of

# A remark made of these alone refuses, defers or reassures, and names nothing.
_EMPTY_WORDS = FUNCTION_WORDS | word_set(
    """
    dont doesnt didnt isnt cant wont thats im ill lets nope nah never always yes yeah ok
    okay fine wrong incorrect bad right correct good great quite really just please pls
    thanks thank thx sorry now yet later today tomorrow moment time again anymore still
    ever already instead actually stop wait hold cancel cancelled abort skip reject
    rejected deny denied decline declined undo revert redo retry try fix change changed
    edit edited leave go going ahead carry continue keep worries worry problem mind
    nevermind nvm need needed necessary unnecessary want wanted like way one other
    another else something anything nothing thing different differently file myself work
    works working broken sure think know idea meant mean asked said told look looks
    seems n na none null reason given test testing mistake oops typo ugh hmm meh lol too
    very much maybe approved allowed acceptable relevant applicable duplicate done
    permitted forbidden risky dangerous unsafe destructive absolutely
    handled see above comment same doing make makes sense better ditto longer nein nicht
    falsch jetzt danke non pas maintenant merci faux ahora gracias mal incorrecto não
    agora errado obrigado нет не сейчас неверно いいえ 違う 違います だめ 不 不对 不要 不行
    """
)
_BARE_FAULT = r"(?i)(?:(?:that'?s|this is|it'?s) )?(?:the )?(?:wrong|incorrect|bad) \w+\W*"
_DIRECTIVE = (
    r"(?i)^(?:always|never|do not|don'?t|avoid|use|keep|prefer|write|ask|put|only|make|add"
    r"|give|include|cite|start|end|be|spell|run)\b|^no (?!\w+ (?:is|was|were))"
    r"|\b(?:must|should|needs? (?:a|an|to)|instead of|rather than)\b|, not "
)
_COMPLAINT = (
    r"(?i)\b(?:again|why|you (?:\w+ed|keep|left|did|gave|told|put|forgot)|told you"
    r"|yesterday|today)\b|[?…]|\.\.\.|!"
)
_CONTRAST = r" instead of | rather than |, not "
_MISSPELT = r"(?i)\b(?:dont|doesnt|didnt|isnt|shouldnt|cant)\b"
_POINTING = r"(?i)\b(?:this|that|these|those|it|them|here)\b"
_OBLIGATION = (
    r"\b(?:always|never|must|should|do not|don't|avoid|prefer|ensure|make sure|only use|we use"
    r"|(?:is|are) (?:required|mandatory|forbidden)|needs? (?:an?|to))\b"
)
#: A label or a condition, as in "Tests: run them" and "Before a commit, run them".
_OPENING = r"(?:\S+ ){0,3}\S+(?::| [-–—]) |(?:when|before|after|if|in|for|on) [^,]+, "


def is_directive(text: str) -> bool:
    """Whether `text` is worded as an order, and not as a complaint or a description."""
    return bool(re.search(_DIRECTIVE, text))


@lru_cache(maxsize=4096)
def may_be_order(sentence: str) -> bool:
    """For a sentence of an instruction file. One that is not English always may be one."""
    text = cues.plain(sentence)
    words = words_of(text)
    is_foreign = not all(word.isascii() for word in words) or (
        not FOREIGN.isdisjoint(words) and ENGLISH.isdisjoint(words)
    )
    opening = re.match(_OPENING, text)
    starts = (text, text[opening.end() :]) if opening else (text,)
    return is_foreign or bool(re.search(_OBLIGATION, text)) or any(map(_is_imperative, starts))


def _is_imperative(text: str) -> bool:
    verb = text.partition(" ")[0]
    return verb in VERBS or verb == "no" or bool(re.match(cues.MANNER, text))


def says_something(text: str) -> bool:
    """False for "no", "not now", "wrong customer" and the like."""
    text = text.replace("[REDACTED]", "")
    return not _EMPTY_WORDS.issuperset(words_of(text)) and not re.fullmatch(_BARE_FAULT, text)


def clarity(text: str) -> float:
    """Higher for an instruction that stands alone, lower for a complaint or a fragment."""
    length = len(words_of(text))
    return (
        2.0 * is_directive(text)
        + 0.7 * bool(re.search(_CONTRAST, text))
        + 1.0 * text.lower().startswith("stop ")
        - 2.0 * len(re.findall(_COMPLAINT, text))
        - 1.0 * bool(re.search(_MISSPELT, text))
        - 0.7 * len(re.findall(_POINTING, text))
        - 0.5 * len(re.findall(r"[.;] ", text))
        - 0.5 * max(0, 4 - length)
        - 0.1 * max(0, length - 14)
    )
