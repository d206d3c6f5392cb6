"""Path tracing. See "Tracing" in docs/architecture.md."""
