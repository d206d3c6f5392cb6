"""`--write-movie`: every frame into a file, as it is drawn."""
