"""The methods with a recurrent GAN generator: `recurrent` and `dp-gan`."""
