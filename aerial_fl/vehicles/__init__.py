"""Where positions and charge come from. The only importer of pymavlink."""
