"""Have a language model find lessons in messages, and check its answers.

A study has two tasks, `collect` and `confirm`. `steps` makes each request and stores its result,
and `runner` sends them to the model.
"""
