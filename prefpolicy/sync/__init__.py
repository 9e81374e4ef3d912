"""Keep the outputs and the policy in step: write the outputs, and take in what people wrote."""
