"""What every layer stands on: errors, handles, settings and maths."""
