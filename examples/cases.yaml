# Cases for the demo's rule "Use pnpm instead of npm.":
#   prefpolicy eval use-pnpm --cases cases.yaml --agent claude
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
