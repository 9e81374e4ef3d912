"""Make text from users and models safe to store, print and publish.

Start at `secrets.py`, which redacts what the three `secret_*` modules find. `safe.py` is for
terminals and Markdown, `forge.py` for GitHub and GitLab, and `paths.py` for home folders.
`encoding.py` names the encoding of some bytes, `sentences.py` finds the ends of sentences, and
`templates.py` finds text that was pasted.
"""
