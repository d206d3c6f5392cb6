"""The device interface on OpenGL 3.3 core and OpenGL ES 3.0, in one code.

It calls only what both promise; `adapter.Features` lists the extensions that it takes when they are offered.

Pictures are drawn upside down by OpenGL's reckoning, so that row 0 is the top, as it is on Vulkan. That costs
nothing but a reversed winding and a flip in `Present`.
"""
