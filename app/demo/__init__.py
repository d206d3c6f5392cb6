"""The built-in demo: a chapel with a rose window, made by code through the public interface."""

from .chapel import Chapel

__all__ = ["Chapel"]
