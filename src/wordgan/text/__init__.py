"""From files to texts, tokens and an encoded corpus."""
