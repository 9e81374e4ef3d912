date: 2026-12-25
text: Test through the real command on real git repositories, and fake only HTTP.
topics: [tests]
