"""Commands. They only parse, call and print."""
