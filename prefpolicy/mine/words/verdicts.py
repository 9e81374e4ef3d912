"""Judge each theme against opposite remarks and against the active rules."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from prefpolicy.evidence.item import Item, count_units
from prefpolicy.language.chat.substance import FUNCTION_WORDS, words_of
from prefpolicy.language.meaning import Meaning
from prefpolicy.mine.candidate import THRESHOLD, Candidate, Precedent, scope_of
from prefpolicy.mine.tally import tally
from prefpolicy.mine.words.themes import Theme, evidence_ids, is_guidance
from prefpolicy.policy.rule import GLOBAL, Rule

#: How many other themes each is compared with, which keeps the work linear.
NEIGHBOURS = 8


def judge_themes(
    themes: Sequence[Theme],
    precedents: Sequence[Precedent],
    meaning: Meaning,
    new_rule: Callable[[Theme], Rule],
    praise: Sequence[Item] = (),
) -> list[Candidate]:
    """A candidate for each theme. `praise` counts against every one of them."""
    active = [each for each in precedents if each.status == "known" and is_guidance(each.rule)]
    neighbours = _Neighbours(themes)
    candidates = []
    for index, theme in enumerate(themes):
        rule = _own_rule(theme) or new_rule(theme)
        against, contradicted = list(praise), []
        if count_units(theme.items) >= _needed(theme):
            others = neighbours.of(index)
            against += [
                item for other in _opposites(theme, others, meaning) for item in other.items
            ]
            contradicted = _contradicted(theme, active, meaning)
        if theme.outright:
            stated = max(remark.item.ts for remark in theme.remarks if remark.outright)
            against = [item for item in against if not item.ts or item.ts >= stated]
        candidates.append(_verdict(theme, rule, against, contradicted))
    return candidates


def _needed(theme: Theme) -> int:
    return 1 if theme.outright else THRESHOLD


def _own_rule(theme: Theme) -> Rule | None:
    """The precedent's rule, made global if an open proposal has outgrown its project."""
    precedent = theme.precedent
    if not precedent:
        return None
    outgrown = precedent.status == "proposed" and not all(
        precedent.covers(item.project) or item.id in evidence_ids(precedent.rule)
        for item in theme.items
    )
    return replace(precedent.rule, scope=scope_of(theme.items)) if outgrown else precedent.rule


def _verdict(theme: Theme, rule: Rule, against: list[Item], contradicted: list[Rule]) -> Candidate:
    candidate = tally(rule, theme.items, against, _needed(theme))
    if stated := next((other for other in contradicted if not other.learned), None):
        return replace(candidate, status="held", reason=f"contradicts the stated rule {stated.id}")
    # A project's rule overrides a global one there, and leaves it standing everywhere else.
    rivals = [other for other in contradicted if (other.scope == GLOBAL) == (rule.scope == GLOBAL)]
    if not rivals:
        return candidate
    rival = rivals[0]
    if not theme.outright and count_units(_newer(theme.items, rival)) < THRESHOLD:
        reason = f"contradicts {rival.id}, and fewer than {THRESHOLD} corrections are newer"
        return replace(candidate, status="held", reason=reason)
    candidate = tally(rule, theme.items, _newer(against, rival), _needed(theme))
    return replace(candidate, replaces=rival.id) if candidate.status == "ready" else candidate


def _newer(items: Sequence[Item], rule: Rule) -> list[Item]:
    """The items that came after what `rule` was learned from."""
    last = (rule.evidence and rule.evidence.last) or rule.date
    cited = evidence_ids(rule)
    return [i for i in items if i.id not in cited and (not i.ts or i.ts >= last.isoformat())]


def _opposites(theme: Theme, others: list[Theme], meaning: Meaning) -> list[Theme]:
    if not others:
        return []
    [row] = meaning.relate([theme.text], [other.text for other in others])
    return [other for other, each in zip(others, row, strict=True) if each.kind == "contradiction"]


def _contradicted(theme: Theme, active: list[Precedent], meaning: Meaning) -> list[Rule]:
    """The active rules that say the opposite, in every project that the theme comes from."""
    if theme.precedent and theme.precedent.status == "known":
        return []
    rules = [each.rule for each in active if all(each.covers(i.project) for i in theme.items)]
    if not rules:
        return []
    [row] = meaning.relate([theme.text], [rule.text for rule in rules])
    ranked = sorted(zip(row, rules, strict=True), key=lambda pair: -pair[0].score)
    return [rule for relation, rule in ranked if relation.kind == "contradiction"]


class _Neighbours:
    """Finds the themes that could be a theme's opposite: those with most words in common."""

    def __init__(self, themes: Sequence[Theme]) -> None:
        self._themes = themes
        self._stems = [_stems(theme) for theme in themes]
        self._users: dict[str, list[int]] = defaultdict(list)
        for index, stems in enumerate(self._stems):
            for stem in stems:
                self._users[stem].append(index)

    def of(self, index: int) -> list[Theme]:
        if len(self._themes) <= NEIGHBOURS + 1:
            near = list(range(len(self._themes)))
        else:
            shared: Counter[int] = Counter()
            for stem in self._stems[index]:
                shared.update(self._users[stem])
            near = [other for other, _ in shared.most_common(NEIGHBOURS + 1)]
        return [self._themes[other] for other in near if other != index]


def _stems(theme: Theme) -> list[str]:
    words = {word for remark in theme.remarks for word in words_of(remark.text)}
    return sorted({word.rstrip("s")[:5] for word in words - FUNCTION_WORDS})
