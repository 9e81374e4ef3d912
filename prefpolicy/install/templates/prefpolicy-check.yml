# Written by `prefpolicy init`. Make the job `prefpolicy-check` a required status check.
name: Check the policy

# No `paths` filter: a required check that is skipped by one blocks the merge.
on:
  pull_request:
  merge_group:
  push:
    branches: [%BASE_PATTERN%]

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
%INSTALL%

      - name: Check out the merged result
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false

%CACHE_MODEL%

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
