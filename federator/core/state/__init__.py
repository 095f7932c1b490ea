"""What the core holds of each host while it runs, and the draft of what a step has changed."""
