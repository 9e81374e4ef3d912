"""Plan what importing a file changes in the policy, and write and read the export file."""
