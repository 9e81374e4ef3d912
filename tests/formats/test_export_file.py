import pytest

from prefpolicy.policy import yamlio
from prefpolicy.sync.export_file import Export, dump_export, is_export, load_export

PLAIN = "# Why\ndate: 2026-01-05  # when\n\ntext: 'Use tabs.'\nmine:\n- 0123\n# after\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        "---\ndate: 2026-01-05\ntext: a\n...\n",
        "date: 2026-01-05\ntext: no final line end",
        "date: &d 2026-01-05\nseen: *d\n",
        "{date: 2026-01-05, text: 日本語 →}\n",
        "  date: 2026-01-05\n  text: indented\n",
        "text: |+\n  kept\n\n\n",
        "text: >\n  folded\n  # not a comment\n",
        "text: a\n   \n\t\n",
        "not: [valid\n",
        "just words\n",
        "",
    ],
)
def test_every_file_comes_back_as_written(content):
    export = Export(content, {"a": content, "123": PLAIN, "null": content}, {"z": content})
    text = dump_export(export)
    assert is_export(text)
    assert load_export(text) == export


def test_an_export_is_ordinary_yaml():
    document = yamlio.load(dump_export(Export("format: 1\n", {"tabs": PLAIN})))
    assert document["config"] == {"format": 1}
    assert document["rules"]["tabs"]["text"] == "Use tabs."
