"""The 2D canvas.

A `Recorder` turns calls into a `Drawing`: quads and triangles called pieces, in spans that share a state. A frame's
drawings, or a canvas's items, are joined into a `Sheet`, and the `Compositor` lays sheets over a picture in few draws.
Colours are sRGB, and premultiplied from the first check on.
"""
