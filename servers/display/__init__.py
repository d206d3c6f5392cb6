"""Display servers: the interface to windows, screens and input, and the registry of its implementations."""
