"""The bundled models, one folder each. Installed as `mufold_betaturn.weights`."""
