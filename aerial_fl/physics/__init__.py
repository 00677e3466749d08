"""Channel, secrecy and energy equations, on arrays."""
