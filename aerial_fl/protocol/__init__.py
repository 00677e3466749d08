"""Messages, their encoding and sealing, and the topic table."""
