"""Named settings for the methods."""
