"""The servers: what Vitrail can do, apart from the drivers and platforms that do it."""
