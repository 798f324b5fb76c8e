"""The pages that editors use."""
