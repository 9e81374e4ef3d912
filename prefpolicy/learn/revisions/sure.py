"""Choose the words and phrases that are surely cut or replaced on purpose."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple, TypeAlias

from prefpolicy.learn.candidate import THRESHOLD
from prefpolicy.learn.revisions.diff import Phrase, Revision, is_word
from prefpolicy.learn.revisions.phrases import (
    MARKS,
    MIN_CUT_SHARE,
    MIN_LISTED,
    Drafts,
    Habit,
    PhraseRemoval,
    has_content,
    look_alike,
)
from prefpolicy.store.item import count_units
from prefpolicy.words.lexicon import FUNCTION_WORDS
from prefpolicy.words.tokens import stem

#: "Most" of a word's replacements is more than this share.
_MOST = 2 / 3
#: So many different words make a class: of those with one ending, or with one replacement.
MIN_CLASS = 5
#: A change of tense or person touches at least this share of a draft's words.
_RECAST_SHARE = 0.005
#: Where their words end cannot be told, so a rule would name pieces of words.
_THAI_OR_LAO = re.compile("[\u0e00-\u0eff]")
#: The signs of code, HTML and TeX, and an address or a path.
_NOT_PROSE = re.compile(r"[`_=<>\\{}]|\w\.\w+/|/\w+\.\w")


#: A "grammar" finding is a replacement that makes no sense as a rule about one word.
Sort: TypeAlias = Literal["mark", "ending", "cut", "sentence", "spelling", "swap", "grammar"]


class WordFinding(NamedTuple):
    sort: Sort
    habit: Habit
    #: The replacement, or the ending.
    detail: str = ""


def find_words(drafts: Drafts) -> list[WordFinding]:
    """The best supported first. A phrase is in one finding at most."""
    free = {
        phrase: removals
        for phrase, removals in drafts.removals.items()
        if not (_is_fact(removals) or _is_markup(removals) or _THAI_OR_LAO.search("".join(phrase)))
    }
    found: list[WordFinding] = []
    for find in (_swaps, _endings, _cuts):
        for finding in list(find(drafts, free)):
            found.append(finding)
            for phrase in finding.habit.phrases:
                free.pop(phrase, None)
    return sorted(found, key=lambda each: (-count_units(each.habit.support), each.habit.phrases))


def _swaps(drafts: Drafts, free: dict[Phrase, list[PhraseRemoval]]) -> Iterator[WordFinding]:
    """The phrases that have one replacement count together, as all that become "said" do."""
    by_revision = defaultdict[Revision, list[PhraseRemoval]](list)
    for removal in chain(*drafts.removals.values()):
        by_revision[removal.revision].append(removal)
    recast = {revision for revision, at in by_revision.items() if _is_recast(revision, at)}
    sources = defaultdict[tuple[str, bool], list[Phrase]](list)
    for phrase, removals in free.items():
        if new := _usual_replacement(removals):
            in_recast = 2 * sum(each.revision in recast for each in removals) > len(removals)
            is_grammar = (in_recast or _is_grammar(phrase, new)) and not _is_respelled(phrase, new)
            sources[new.casefold(), is_grammar].append(phrase)
    for (new, is_grammar), phrases in sources.items():
        is_class = len(phrases) >= MIN_CLASS and has_content(tuple(new.split()))
        # Dialogue keeps its "I" and its tense, so most uses of such a word may be left.
        mostly = [p for p in phrases if is_grammar or _is_sure_swap(drafts, p, is_class)]
        habit = drafts.habit(sorted(mostly, key=lambda phrase: (-len(free[phrase]), phrase)))
        if count_units(habit.support) >= MIN_LISTED:
            new = _usual_replacement(habit.removals)
            is_spelling = all(look_alike(" ".join(each), new) for each in habit.phrases)
            sort: Sort = "spelling" if is_spelling else "swap"
            yield WordFinding("grammar" if is_grammar else sort, habit, new)


def _is_respelled(phrase: Phrase, new: str) -> bool:
    """As "can not" to "cannot". An apostrophe counts, as "its" is not "it's"."""
    old, new = (re.sub("[ -]", "", each.casefold()) for each in ("".join(phrase), new))
    return old == new


def _is_grammar(phrase: Phrase, new: str) -> bool:
    """Whether a small word goes, or a word changes its form, or "they are" becomes "they're"."""
    old, new = " ".join(phrase), new.casefold().replace("’", "'")
    has_small_side = any(FUNCTION_WORDS.issuperset(each.split()) for each in (old, new))
    is_contraction = ("'" in old) != ("'" in new) and has_small_side
    return not has_content(phrase) or is_contraction or _is_inflected(old, new)


def _is_recast(revision: Revision, removals: Sequence[PhraseRemoval]) -> bool:
    """Whether it changes tense or person, which replaces many words for one reason."""
    swaps = [(" ".join(e.phrase), e.replacement.casefold()) for e in removals if e.replacement]
    forms = sum({old, new} <= FUNCTION_WORDS or _is_inflected(old, new) for old, new in swaps)
    return 2 * forms > len(swaps) and forms >= _RECAST_SHARE * len(revision.before.words)


def _is_inflected(old: str, new: str) -> bool:
    """As "walked" to "walks", but not "utilise" to "utilize" or "Github" to "GitHub"."""
    return old[-1].casefold() != new[-1] and stem(old) == stem(new)


def _is_sure_swap(drafts: Drafts, phrase: Phrase, is_one_of_many: bool) -> bool:
    """It went in two drafts, or is one of many words that the same word replaces."""
    removals = drafts.removals[phrase]
    recurs = len({each.revision.unit for each in removals}) >= MIN_LISTED
    is_in_class = is_one_of_many and len(phrase) == 1
    # Words that are hyphenated in some places only, as "real world" is, have two uses.
    may_be_left = 0 if phrase[1:] and "-" in removals[0].replacement else len(removals)
    return (recurs or is_in_class) and drafts.left(phrase).total() <= may_be_left


def _endings(drafts: Drafts, free: dict[Phrase, list[PhraseRemoval]]) -> Iterator[WordFinding]:
    """A class of words that are cut, such as adverbs, is known by its last two letters."""
    classes = defaultdict[str, set[Phrase]](set)
    for word, *rest in chain(free, ((word,) for word in drafts.keeping)):
        if not rest and word.isalpha() and len(word) > 4:
            classes[word[-2:]].add((word,))
    for ending, words in classes.items():
        cut = [w for w in words if any(not each.replacement for each in free.get(w, ()))]
        if len(cut) >= MIN_CLASS and 2 * len(cut) > len(words):
            habit = drafts.habit(sorted(words, key=lambda word: (-len(free.get(word, ())), word)))
            if _is_cut(drafts, habit):
                yield WordFinding("ending", habit, ending)


def _cuts(drafts: Drafts, free: dict[Phrase, list[PhraseRemoval]]) -> Iterator[WordFinding]:
    for phrase, removals in free.items():
        gone = [each for each in removals if not _is_respelled(phrase, each.replacement)]
        is_avoided = len(gone) > _MOST * len(removals) and not _usual_replacement(removals)
        if len(removals) >= MIN_LISTED and has_content(phrase) and is_avoided:
            habit = drafts.habit([phrase])
            # A word that is now reworded and now kept probably has two senses.
            is_reworded = 2 * sum(bool(each.replacement) for each in removals) > len(removals)
            if _is_cut(drafts, habit) and (habit.is_ban or not is_reworded):
                sort: Sort = "sentence" if habit.is_of_sentences else "cut"
                yield WordFinding("mark" if phrase[0] in MARKS else sort, habit)


def _is_cut(drafts: Drafts, habit: Habit) -> bool:
    count = count_units(habit.support)
    if count < MIN_LISTED or habit.uses.rate < MIN_CUT_SHARE:
        return False
    if count < THRESHOLD and habit.against:
        return False
    return not drafts.is_chance(habit, more=max(0, THRESHOLD - len(habit.removals)))


def _is_fact(removals: Sequence[PhraseRemoval]) -> bool:
    """Whether it is a number, a placeholder, or a name that no one spelling replaces."""
    if any(token[0].isdigit() for token in removals[0].phrase) or all(map(_is_bracketed, removals)):
        return True
    inner = any(
        each.place.start and is_word(each.revision.before.tokens[each.place.start - 1])
        for each in removals
    )
    is_name = inner and all(each.spelling[0].isupper() for each in removals)
    return is_name and not _usual_replacement(removals)


def _is_markup(removals: Sequence[PhraseRemoval]) -> bool:
    """Whether in most places it is a part of code or markup, or becomes one."""
    written = (f"{e.revision.before.with_edges(e.place)} {e.replacement}" for e in removals)
    return 2 * sum(bool(_NOT_PROSE.search(each)) for each in written) > len(removals)


def _is_bracketed(removal: PhraseRemoval) -> bool:
    tokens, place = removal.revision.before.tokens, removal.place
    around = [*tokens[max(0, place.start - 1) : place.start], *tokens[place.stop : place.stop + 1]]
    return "".join(around) in ("[]", "{}", "<>")


def _usual_replacement(removals: Sequence[PhraseRemoval]) -> str:
    """What was written instead in most places, if anything."""
    written = [each.replacement for each in removals]
    usual, times = Counter(map(str.casefold, written)).most_common(1)[0]
    if times <= _MOST * len(written):
        return ""
    # Lower case sorts last, and shows that a capital came only from starting a sentence.
    return max(each for each in written if each.casefold() == usual)
