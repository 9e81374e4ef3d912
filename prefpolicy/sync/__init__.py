"""Keep the outputs and the policy in step, for the commands that share that work.

local.py       select the rules for an output, and refresh this machine's outputs
personal/      the files in which agents read a personal policy, in each project
committed.py   `sync --commit`: change the committed outputs in the checkout, and commit
importing.py   `import`: read a file, plan its commits with import_plan.py, and make them
export_file.py the file that `export` prints
"""
