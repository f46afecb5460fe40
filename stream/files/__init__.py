"""Files and pipes as a source of events: reading, resuming, following and learning."""
