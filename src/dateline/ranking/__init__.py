"""From signals to lists: candidates, blends, variety and reasons."""
