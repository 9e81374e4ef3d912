"""Two ways to put sentences into groups: by similarity, and as plain repeats.

Both look only at each sentence's near neighbours, so the work grows in step with the input.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product, starmap

from prefpolicy.words import guards
from prefpolicy.words.index import WordIndex
from prefpolicy.words.relation import same_words
from prefpolicy.words.sentence import Sentence, read_sentence
from prefpolicy.words.tokens import identity

#: How many other sentences each one is compared with at first.
NEIGHBOURS = 15
#: How many members stand for a large group.
SAMPLE = 8
#: The share of their terms that two plain repeats have in common; or this, if one only adds some.
REPEAT_OVERLAP, ADDING_OVERLAP = 1 / 2, 1 / 3


def distinct_sentences(texts: Sequence[str]) -> tuple[list[Sentence], list[list[int]]]:
    """Each different text, and the indexes of its copies. Sorted, so input order breaks no tie."""
    by_identity = defaultdict(list)
    for index, text in enumerate(texts):
        by_identity[identity(text)].append(index)
    copies = [by_identity[key] for key in sorted(by_identity)]
    return [read_sentence(min(texts[index] for index in same)) for same in copies], copies


def word_neighbours(sentences: Sequence[Sentence]) -> Iterator[tuple[int, int]]:
    """The index of each sentence, paired with those that share most of its terms."""
    by_term = WordIndex(sentence.terms for sentence in sentences)
    for index, sentence in enumerate(sentences):
        shared = by_term.shared(sentence.terms, near=index)
        yield from ((index, other) for other, _ in shared.most_common(NEIGHBOURS + 1))


def average_linkage(
    sentences: Sequence[Sentence],
    neighbours: Iterable[tuple[int, int]],
    similarity: Callable[[Sentence, Sentence], float],
    threshold: float,
    may_join: Callable[[list[tuple[Sentence, Sentence]]], bool],
) -> list[list[int]]:
    """Merge the most similar groups first, if `may_join` accepts their pairs of members."""
    group_of = list(range(len(sentences)))
    members = {index: [index] for index in group_of}
    samples = {index: [sentences[index]] for index in group_of}
    vetoed = set()
    edges = {(min(pair), max(pair)) for pair in neighbours if pair[0] != pair[1]}
    queue = [(-similarity(sentences[one], sentences[other]), one, other) for one, other in edges]
    heapq.heapify(queue)
    while queue and -queue[0][0] >= threshold:
        score, one, other = heapq.heappop(queue)
        kept, absorbed = sorted((group_of[one], group_of[other]))
        if kept == absorbed or (kept, absorbed) in vetoed:
            continue
        pairs = list(product(samples[kept], samples[absorbed]))
        mean = sum(starmap(similarity, pairs)) / len(pairs)
        if mean < -score:  # The groups have grown since this entry was made.
            heapq.heappush(queue, (-mean, kept, absorbed))
        elif not may_join(pairs):
            vetoed.add((kept, absorbed))
        else:
            for index in members[absorbed]:
                group_of[index] = kept
            members[kept] += members.pop(absorbed)
            samples[kept] = _sample(samples[kept] + samples.pop(absorbed))
    return list(members.values())


def _sample(sentences: list[Sentence]) -> list[Sentence]:
    """A few of the sentences. Those that differ in their names or refusals come first."""
    unlike = {(*each.names.items(), *each.refusals[:1]): each for each in reversed(sentences)}
    sample = {each.text: each for each in (*unlike.values(), *sentences)}
    return list(sample.values())[:SAMPLE]


def plain_repeats(texts: Sequence[str]) -> list[list[int]]:
    """Group the indexes of `texts` around those that most others repeat nearly word for word."""
    sentences, copies = distinct_sentences(texts)
    repeats = [{index} for index in range(len(sentences))]
    for one, other in word_neighbours(sentences):
        for centre, index in ((one, other), (other, one)):
            if index not in repeats[centre] and _repeats(sentences[index], sentences[centre]):
                repeats[centre].add(index)
    support = [sum(len(copies[index]) for index in indexes) for indexes in repeats]
    free, groups = set(range(len(sentences))), []
    for centre in sorted(free, key=lambda index: (-support[index], -len(copies[index]), index)):
        if centre not in free:
            continue
        group = [centre]
        for index in sorted(repeats[centre] & free - {centre}):
            if not any(guards.clash(sentences[index], sentences[at]) for at in group[1:SAMPLE]):
                group.append(index)
        free.difference_update(group)
        groups.append(sorted(copy for index in group for copy in copies[index]))
    return sorted(groups)


def _repeats(sentence: Sentence, centre: Sentence) -> bool:
    """Whether `sentence` has most of its terms in common with `centre`, or only adds to them."""
    ours, theirs = sentence.terms, centre.terms
    only_adds = len(theirs) > 1 and theirs <= ours
    if len(ours & theirs) < (ADDING_OVERLAP if only_adds else REPEAT_OVERLAP) * len(ours | theirs):
        return False
    if not (sentence.is_english and centre.is_english):
        return same_words(sentence, centre)
    return not guards.clash(sentence, centre) and not guards.substitution(sentence, centre)
