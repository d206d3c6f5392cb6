"""The device interface: all that the renderer knows of Vulkan and OpenGL.

Resources are descriptions, commands are plain data, and a driver turns both into calls. The interface
asks for nothing that OpenGL ES 3.0 lacks, unless a capability announces it.

Every driver keeps the same conventions:

- Clip space has +Y down and depth from 0 to 1. Row 0 of a texture is the top of the picture, for `gl_FragCoord`,
  texture coordinates, viewports, uploads and read-backs alike. OpenGL flips only when it presents.
- A front face is counter-clockwise in that picture, unless the pipeline says `clockwise`.
- A `flat` varying has one value over its primitive: the drivers take it from different vertices.
- Commands take effect in order, within and across submissions. Barriers are the driver's business.
- Arguments are checked above the drivers, which raise only `DeviceError` and `ShaderError`.
"""
