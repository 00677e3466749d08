"""What a simulated eavesdropper can work out from a readable upload."""
