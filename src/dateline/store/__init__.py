"""The log that is a site's truth, and the snapshots that make start-up fast."""
