# Written by `prefpolicy init`. Add your own export step where it is marked below.
name: Propose preferences

on:
  schedule:
    - cron: "23 6 * * *" # Daily, in UTC.
  workflow_dispatch:

permissions: {}

concurrency:
  group: prefpolicy-propose
  cancel-in-progress: false

jobs:
  propose:
    name: prefpolicy-propose
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # Push the proposals and the journal.
      pull-requests: write # Open, label, update and close their pull requests.
    env:
      EXPORTS: exports # The folder that holds the audit exports.
    steps:
%INSTALL%

      # The optional secret PREFPOLICY_TOKEN lets the check run on proposals without approval.
      - name: Check out the policy
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: %BASE%
          fetch-depth: 0
          token: ${{ secrets.PREFPOLICY_TOKEN || github.token }}
          persist-credentials: true # For the pushes.

%CACHE_MODEL%

      # A runner remembers nothing, and would otherwise pay for every message every day.
      - name: Restore the language model's answers
        id: answers
        if: vars.PREFPOLICY_LLM != ''
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/prefpolicy
          key: prefpolicy-answers-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: prefpolicy-answers-

      # ---- YOUR EXPORT STEP ------------------------------------------------------------------
      # Put the full export in "$EXPORTS", not only its new rows: a runner remembers nothing.
      - name: Fetch the exports
        run: mkdir -p "$EXPORTS"
      # ----------------------------------------------------------------------------------------

      - name: Propose
        env:
          GH_TOKEN: ${{ secrets.PREFPOLICY_TOKEN || github.token }}
          # Optional: an OpenAI-compatible endpoint that is sent the exports' chat and comments.
          PREFPOLICY_LLM: ${{ vars.PREFPOLICY_LLM }}
          PREFPOLICY_LLM_MODEL: ${{ vars.PREFPOLICY_LLM_MODEL }}
          PREFPOLICY_LLM_KEY: ${{ secrets.PREFPOLICY_LLM_KEY }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          if [ -n "$(find -L "$EXPORTS" -type f ! -name '.*' ! -iname 'README*' 2>/dev/null)" ]; then
            prefpolicy propose --pr "$EXPORTS"
          else
            echo "::notice::No exports in $EXPORTS yet. Add the export step to this workflow."
            prefpolicy propose --pr
          fi

      - name: Save the language model's answers
        if: always() && steps.answers.outcome == 'success'
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ~/.cache/prefpolicy
          key: ${{ steps.answers.outputs.cache-primary-key }}

      - name: Report
        run: prefpolicy report --format markdown >> "$GITHUB_STEP_SUMMARY"
