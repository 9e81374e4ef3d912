"""Outputs: the files from which agents read the rules. Render them, and read them back.

Start with `formats/render.py`, which turns rules into text, and `edits.py`, which says what a
person changed in that text. `parsing.py` turns a changed entry into a rule.

    per-machine outputs   registry.py lists them, and refresh.py writes them
    committed outputs     delivery.py computes a commit's files, from committed.py (the block)
                          and path_files.py; history.py traces an edited line to its rule, and
                          unlisted.py finds renamed outputs
    where agents read     loading.py, layout.py and handwritten.py

Nothing here makes a commit: `prefpolicy.proposals` and `prefpolicy.sync` do.
"""
