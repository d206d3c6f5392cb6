"""Immediate drawing: a frame as a sequence of calls, with nothing kept from one to the next."""
