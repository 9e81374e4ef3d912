# This repository's own policy/, checked by the checkout's own code. `make test` makes .venv.
repos:
  - repo: local
    hooks:
      - id: prefpolicy
        name: prefpolicy check
        entry: .venv/bin/prefpolicy check --staged
        language: system
        files: ^policy/
        pass_filenames: false
