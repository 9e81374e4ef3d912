"""A `propose` run, by hand or in the background: gather the evidence, plan, write and publish."""
