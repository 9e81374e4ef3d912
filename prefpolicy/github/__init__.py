"""Pull requests on GitHub: what they say, the API, and keeping them in step with proposals."""
