"""Model folders, encoder downloads, and running networks through LiteRT."""
