"""What any epoch of a run is made again from: its settings, its model's inputs, checkpoints and recorded passes."""
