"""Vitrail with the rendering method gl_compatibility."""

from peers import vitrail


class Adapter(vitrail.Adapter):
    flags = ("--rendering-method", "gl_compatibility")
