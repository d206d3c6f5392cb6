"""Dear ImGui on Vitrail: its layer, and the panels that everything else in the editor is made of."""
