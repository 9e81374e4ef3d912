- id: prefpolicy-check
  name: prefpolicy (rule files)
  description: Check the cap, dates, duplicates, contradictions and secrets in policy/rules.
  entry: prefpolicy check --staged
  language: python
  files: (^|/)(policy/(rules/|config\.yaml$)|(AGENTS|CLAUDE|GEMINI|copilot-instructions)\.md$)|\.mdc$|/prefpolicy-[^/]*\.md$
  types: []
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
