"""The methods with a GRU decoder: `likelihood` and `latent`."""
