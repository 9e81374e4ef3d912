"""The git hooks and GitHub workflows that `init` installs."""
