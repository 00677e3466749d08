"""What runs local training: one drone at a time, or many as one batch."""
