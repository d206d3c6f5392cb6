"""Project settings: `project.cfg`, in Godot's syntax, and the table of the settings that Vitrail obeys."""

from . import declared
from .features import platform_features
from .project_settings import ProjectSettings

__all__ = ["ProjectSettings", "declared", "platform_features"]
