"""Vitrail with the rendering method mobile."""

from peers import vitrail


class Adapter(vitrail.Adapter):
    flags = ("--rendering-method", "mobile")
