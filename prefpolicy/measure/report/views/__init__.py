"""A report as JSON, Markdown, table cells and a web page."""
