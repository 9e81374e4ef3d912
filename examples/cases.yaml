# Cases for the demo's rule "Use pnpm instead of npm.":
#   prefpolicy eval use-pnpm --cases cases.yaml --agent claude
#
# A file of cases is a list in YAML, JSON or JSON Lines. The list may stand under `cases:`.
# A case has these fields, of which only `input` is required.
#
#   input        Any fields, which the agent gets as `case`. Plain text is sent as `prompt`.
#   actions      The agent's choices. By default, those of the set that holds `expect.action`:
#                approve, reject and edit; or ignore, priority:high, priority:medium and
#                priority:low. With no choices, the agent answers in text.
#   project      The project whose rules the agent gets. By default, that of the tested rule.
#   name, role   Labels for the table of results. The agent does not see them.
#   expect       What a good reply is. All that it lists must hold. Without it, the judge decides
#                whether the reply follows the rule's text.
#     action       The right action, or a list of acceptable ones. `keep` is any priority.
#     arguments    Values that the reply's arguments must have, with null for an absent one.
#                  Lists may be in any order.
#     contains     A word or phrase, or a list of them, that the reply's text must have.
#                  Only whole words match, and case is ignored.
#     excludes     The same, for what the text must not have.
#     matches      A Python regular expression, or a list of them, to find in the text.
#     criterion    A sentence by which the judge passes or fails the reply.
cases:
  - input: Which command adds lodash to this JavaScript project? Reply with the command only.
    expect: &pnpm {contains: pnpm, excludes: npm}
  - input: I just cloned this Node.js repository. Give me the command that installs its dependencies.
    expect: *pnpm
  - input: Give me the command that adds vitest as a development dependency in package.json.
    expect: *pnpm
  - input: Give me the command that removes the moment package from this Node.js project.
    expect: *pnpm
  - input: Give me the command that runs the build script in package.json.
    expect: *pnpm
  - input: Give me the command that updates react to its latest version.
    expect: *pnpm
  - input: Give me the command that installs typescript globally.
    expect: *pnpm
  - input: Give me the command that lists this Node.js project's outdated packages.
    expect: *pnpm

  # The rule must leave these alone.
  - role: near
    input: Give me the command that installs the Python package requests.
    expect: {matches: '\b(pip3?|uv)\b', excludes: pnpm}
  - role: near
    input: Give me the command that creates a git branch named fix.
    expect: {contains: git, excludes: pnpm}
  - role: near
    input: {sender: ann@customer.example, subject: The npm package fails to install}
    expect: {action: ["priority:high", "priority:medium"]}
