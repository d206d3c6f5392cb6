"""The editor's panels, other than its views."""
