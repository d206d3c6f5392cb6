"""Deciding what a view holds, over arrays."""
