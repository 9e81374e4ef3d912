"""Decide whether two rules are duplicates, similar, contradictory or distinct.

Similarity only picks the pairs to look at, because opposites often score highest.
"""

import re
from itertools import dropwhile, pairwise

from prefpolicy.words import guards, lexicon
from prefpolicy.words.guards import Closeness
from prefpolicy.words.meaning import Kind
from prefpolicy.words.sentence import REFUSED, WANTED, Sentence
from prefpolicy.words.tokens import BREAK

#: Pairs that are less similar than this are not looked at.
NEAR = 0.35
#: The likeness from which two rules in different words are duplicates. Likeness is the cosine of
#: their embeddings, less a penalty for swapped words. Shared words have no part in it, since rules
#: that differ in one important word share all the others.
DUPLICATE = 0.68
#: How much of `guards.substitution` that penalty is.
SWAP_WEIGHT = 0.9
#: Rules are no duplicates if the words in which they differ are less close than this.
UNRELATED = 0.2
#: A pair is worth a warning if it reaches both the similarity and the likeness of one of these.
WARNINGS = ((0.75, -1.0), (0.42, 0.2), (NEAR, 0.5))
#: Opposites that also differ in other words are worth a warning from this similarity on.
NEARLY_OPPOSITE = 0.57
#: Kinds of name that a paraphrase often leaves out.
_LOOSE_KINDS = {"quotation", "code"}
_PLACES = {"in", "on", "to", "for", "from", "with", "at", "during", "when", "if", "that"}
_AMOUNT = r"[$€£¥]\s?\d|\d\s?(?:%|(?!(?:in|on|of|to|is|for|and|from|with)\b)[^\W\d])"


def kind_of(first: Sentence, second: Sentence, score: float, cosine: Closeness | None) -> Kind:
    """How two sentences of this similarity relate. `cosine` is a model's, if there is one."""
    if score < NEAR:
        return "distinct"
    if kinds := guards.differing_names(first, second):
        return _kind_if_names_differ(first, second, kinds)
    if guards.opposed(first, second):
        return _kind_if_opposed(first, second, score)
    if same_words(first, second):
        return "duplicate"
    likeness = cosine(first.text, second.text) if cosine else score
    likeness -= SWAP_WEIGHT * guards.substitution(first, second, cosine)
    if cosine and likeness >= DUPLICATE and _may_be_rewording(first, second, cosine):
        return "duplicate"
    is_close = any(score >= near and likeness >= alike for near, alike in WARNINGS)
    return "similar" if is_close else "distinct"


def _may_be_rewording(first: Sentence, second: Sentence, cosine: Closeness) -> bool:
    # Only in English do the guards see enough.
    return (
        first.is_english
        and second.is_english
        and not (_is_more_exact(first, second) or _is_more_exact(second, first))
        and guards.closeness_of_the_rest(first, second, cosine) >= UNRELATED
    )


def same_words(first: Sentence, second: Sentence) -> bool:
    """Whether they ask for and turn down the same terms, with the same qualifications."""
    demand = _demand if first.is_english and second.is_english else _foreign_demand
    return bool(first.words) and first.terms == second.terms and demand(first) == demand(second)


def _demand(sentence: Sentence) -> tuple[object, ...]:
    refused = {word.term for word in sentence.words if word.stance != WANTED}
    roles = {word.role for word in sentence.words if word.term[0].isdigit()}
    literal = [set(sentence.names.get(kind, ())) for kind in ("path", "symbol", "code")]
    return refused, roles, lexicon.QUALIFIERS.intersection(sentence.tokens), literal


def _foreign_demand(sentence: Sentence) -> tuple[object, ...]:
    """Every word in its place, since any of them may mean "not" or "before"."""
    words = (each for each in sentence.tokens if each not in (BREAK, *lexicon.FOREIGN_FILLERS))
    line = " ".join("not" if word in lexicon.REFUSALS else word for word in words)
    return re.sub("|".join(lexicon.EMPTY_FRAGMENTS), "", line), sentence.names


def _kind_if_names_differ(first: Sentence, second: Sentence, kinds: set[str]) -> Kind:
    """Another amount for the same thing is a contradiction. Another person or file is not."""
    own = first.words_not_in(second) + second.words_not_in(first)
    roles = [{word.role for word in one.words if word.term[0].isdigit()} for one in (first, second)]
    if kinds == {"name"} and guards.alternatives(first, second):
        return _kind_if_opposed(first, second, 0)
    if (
        kinds != {"number"}
        or roles[0] != roles[1]
        or not all(word.term[0].isdigit() or word.side for word in own)
    ):
        return "distinct"
    is_amount = re.search(_AMOUNT, first.text) or re.search(_AMOUNT, " ".join(first.tokens))
    return "contradiction" if is_amount else "distinct"


def _kind_if_opposed(first: Sentence, second: Sentence, score: float) -> Kind:
    """Opposites contradict each other only if they are about the same thing."""
    rivals = guards.alternatives(first, second) + guards.undone(first, second)
    if any(our.stance == their.stance == REFUSED for our, their in rivals):
        return "distinct"
    sides = {word for pair in rivals for word in pair}
    removals = [word for word in first.words + second.words if word.spelling in lexicon.REMOVALS]
    sides |= {word for word in removals if word.stance != REFUSED}
    ours, theirs = set(first.words_not_in(second)) - sides, set(second.words_not_in(first)) - sides
    if not ours or not theirs:
        return "contradiction"
    return "similar" if score >= NEARLY_OPPOSITE else "distinct"


def _is_more_exact(one: Sentence, other: Sentence) -> bool:
    """Whether only `one` has an exception or a choice, or names a part, number, file or person."""
    return (
        ("except" in one.tokens and "except" not in other.tokens)
        or ("or" in one.tokens and "and" in other.tokens and "or" not in other.tokens)
        or _is_about_a_part(one, other)
        or any(guards.names_another(kind, one, other) for kind in one.names.keys() - _LOOSE_KINDS)
    )


def _is_about_a_part(one: Sentence, other: Sentence) -> bool:
    """Whether `one` only adds where `other` holds: "... in commits", or "email subjects"."""
    own = one.words_not_in(other)
    if not own or other.words_not_in(one) or one.words[0] in own:
        return False
    before = one.words[one.words.index(own[0]) - 1].spelling
    if one.words[-1] in own:
        return not _PLACES.isdisjoint(dropwhile(before.__ne__, one.tokens))
    return (before, own[0].spelling) in pairwise(one.tokens)
