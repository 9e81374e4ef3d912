"""Plain JSON for programs: `{"rules": [...]}`, with every field of each entry."""

from collections.abc import Collection, Sequence

from prefpolicy.outputs.formats.base import Contents, Entry, Format, FormatError
from prefpolicy.outputs.formats.jsonedit import load_object, set_member
from prefpolicy.outputs.formats.keyed import RULES, entries_of, to_json, values_of
from prefpolicy.policy.rule import Rule


class PlainJson(Format):
    file_names = ("*.json",)

    def entry(self, rule: Rule) -> Entry:
        return Entry(to_json(dict(sorted(rule.as_dict().items(), key=_id_first))), RULES)

    def read(self, text: str) -> Contents | None:
        rules = load_object(text).get(RULES) if text.strip() else None
        if rules is None:
            return None
        if not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
            raise FormatError(f'"{RULES}" must be a list of objects')
        ordered = [dict(sorted(rule.items(), key=_id_first)) for rule in rules]
        return Contents(entries_of(RULES, ordered, 0))

    def write(self, text: str, entries: Sequence[Entry], dropped: Collection[str] = ()) -> str:
        text = text if text.strip() else "{}\n"
        rules = values_of(entries).get(RULES, [])
        return text if load_object(text).get(RULES) == rules else set_member(text, [], RULES, rules)


def _id_first(field: tuple[str, object]) -> tuple[bool, bool, str]:
    """One order of fields, so that a formatter that sorts them has changed no entry."""
    return field[0] != "id", field[0] != "text", field[0]
