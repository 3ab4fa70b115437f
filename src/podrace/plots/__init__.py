"""Pictures of tracks and races."""
