"""Work that joins the evidence, the repository and the forge, and that several commands share.

Start at `propose.py`. It gets the evidence from `gather.py`, the plan from `planning.py`, and
pushes with `publish.py`. An agent's hook asks `schedule.py` whether to start `background.py`.
"""
