"""Rules, the config, and their files. Nothing here knows of git.

Start at `rule.py` and `match.py`. `policy.py` is a folder of rules, `rulefile.py` and `config.py`
read the files, `conflict.py` compares two rules, and `precedence.py` picks what an agent reads.
The `*_text.py` modules put a `Match` in words, and `change.py` describes a commit.
"""
