"""What each node does. A role takes messages and returns messages and jobs; it does no I/O."""
