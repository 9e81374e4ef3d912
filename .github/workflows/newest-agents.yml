# The agents change often. This shows what their newest releases break before users meet it.
name: Newest agents

on:
  schedule:
    - cron: "23 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: newest-agents

jobs:
  programs:
    name: tests with the newest agents
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - name: Check out
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false

      - name: Set up Python
        uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"

      - name: Set up micromamba, which installs Node
        uses: mamba-org/setup-micromamba@f457c30a868e4760d3a6fcea5f25dc655b8edf39 # v3
        with:
          init-shell: none

      - name: Allow the user namespaces that confine the agents' programs
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0

      - name: Install the newest Claude Code, Codex, Gemini CLI and Hermes
        run: bash .ci/install-agents latest

      - name: Run the tests that use them
        run: REQUIRE_AGENTS=1 make test TESTS=tests/programs
