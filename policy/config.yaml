format: 1
base: main  # Rules take effect when they reach this branch.
remote: origin
max_open: 5  # Proposals open at once.
quote_evidence: true  # Let pull requests quote review comments and, if private, exports.
# timezone: Europe/Berlin  # Lets prefpolicy learn your active hours.
# map: {sender: From, ignored: archived}  # Another system's column names and values.
# similarity: {model: none}  # Never load an embedding model.
