"""Data sets, fitting, calibration, export and metrics. Prediction never imports this."""
