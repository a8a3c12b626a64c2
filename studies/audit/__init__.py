"""The judge's own record: calibration, detailed balance and planted faults."""
