"""The application: flags, the start-up plan, the frame loop and the command."""

from ..platform.builtin import register_builtin_servers

register_builtin_servers()
