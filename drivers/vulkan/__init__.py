"""The device interface on Vulkan 1.3, or 1.2 with dynamic rendering and synchronization2.

`context` starts the API and makes a `device`, whose objects are in its `store`. `commands` records a submission
out of `uploads` and `passes`, ordered by `barriers`; `queue` knows what has ended, and so what may be reused.
"""
