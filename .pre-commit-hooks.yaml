- id: prefpolicy-check
  name: prefpolicy (rule files)
  description: Check the cap, dates, duplicates, contradictions and secrets in policy/rules.
  entry: prefpolicy check --staged
  language: python
  # pre-commit shows a hook no deleted files, and only the config says which files are outputs.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: prefpolicy-markdown
  name: prefpolicy (Markdown list)
  description: Check the cap, dates, order and duplicates in a hand-kept preferences.md.
  entry: prefpolicy check --staged --
  language: python
  files: (^|/)preferences\.md$
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
