"""From candidates to commits: the plan, proposal branches, the journal and the remote."""
