"""Loading files in the background, sharing what they become, and loading them again when they change."""
