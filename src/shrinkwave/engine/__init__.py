"""From an array to its fit: a request is resolved into a plan, the plan is run, and the result is described."""
