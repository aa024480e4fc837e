"""The methods: each has networks, training stages and a sampler."""
