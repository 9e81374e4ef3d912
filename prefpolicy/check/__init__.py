"""Find the problems in rule files, a config or a Markdown list. It is given their content."""
