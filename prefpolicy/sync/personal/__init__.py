"""Deliver a personal policy to the user's agents, without touching a file that a project tracks.

Global rules go to each agent's file in the user's own folder. One project's rules go to a file
that the agent reads there besides the team's. Where that cannot be had, they join the global
ones, each with the project's folder in it.
"""
