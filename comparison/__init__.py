"""The judge: verdicts, exact settling, chain diagnostics, calibration and studies."""
