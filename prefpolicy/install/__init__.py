"""What `init` sets up: the policy, the hooks, the workflows and an assistant's wiring."""
