"""Materials: the table of their parameters, and what the device needs to draw one."""
