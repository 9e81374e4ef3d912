# The check that `prefpolicy init` writes, installing prefpolicy from this checkout.
name: Check the policy

# No `paths` filter: a required check that is skipped by one blocks the merge.
on:
  pull_request:
  merge_group:
  push:
    branches: ["main"]

permissions: {}

concurrency:
  group: prefpolicy-check-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  check:
    name: prefpolicy-check
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
    steps:
      - name: Set up Python
        uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"

      - name: Check out the merged result
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install prefpolicy
        run: pip install ".[semantic]"

      # The config names the model. A run that needs none downloads nothing, and saves no cache.
      - name: Cache the similarity model
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/huggingface/hub
          key: prefpolicy-model-${{ hashFiles('policy/config.yaml') }}

      - name: Check the policy
        env:
          BEFORE: ${{ github.event.merge_group.base_sha || github.event.before }}
        run: |
          if [ "$GITHUB_EVENT_NAME" = pull_request ]; then
            # A pull request is checked out as a trial merge, whose first parent is the base.
            BEFORE=$(git rev-parse HEAD^1)
          elif ! git cat-file -e "$BEFORE^{commit}" 2>/dev/null; then
            # A first push or a forced one: there is nothing to compare with.
            BEFORE=0000000000000000000000000000000000000000
          fi
          prefpolicy check --semantic --base "$BEFORE"
