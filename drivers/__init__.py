"""Implementations of the device interface. The folders mirror each other."""
