"""Deliver a personal policy to the user's agents, without touching a file that a project tracks.

Global rules go to each agent's file in the user's own folder. One project's rules go to a file
that the agent reads there besides the team's. Where that cannot be had, they join the global
ones, each with the project's folder in it.

plan.py      which rules go to which file
files.py     write those files, and take away the ones that have no rules
places.py    where each agent reads
hidden.py    keep a file in a checkout out of git
codex.py     a project's rules for Codex, which are a setting
gemini.py    a project's rules for Gemini CLI, which are an extension
unserved.py  before `accept`, find a project whose rules no agent would get
"""
