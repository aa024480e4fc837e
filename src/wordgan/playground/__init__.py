"""A local web page for generating with a model. It needs the play extra."""
