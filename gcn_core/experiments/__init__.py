"""Many runs at once: set-ups, sweeps, baselines and lessons."""
