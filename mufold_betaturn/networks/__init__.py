"""Network definitions: DeepDIN and the ESM-2 encoder."""
