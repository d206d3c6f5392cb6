"""Text: HarfBuzz shapes it, and FreeType rasterises it. Neither is loaded before a program uses text."""
