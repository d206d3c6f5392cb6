"""The passes that methods are made of, and what they share. Each is written once, for every driver."""
