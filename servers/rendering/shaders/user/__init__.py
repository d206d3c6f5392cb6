"""Users' own shaders: from ordinary GLSL 330 to the device interface's dialect, with no compiler's help.

A file is preprocessed into tokens that know their lines, its global declarations are parsed, and each stage is written
out again with its uniforms in a block, its varyings packed, and its names kept apart from the engine's.
"""

from .code import SHADER_EXTENSIONS, ShaderCode, parse_shader, read_shader

__all__ = ["SHADER_EXTENSIONS", "ShaderCode", "parse_shader", "read_shader"]
