"""The method `pretrained`: a pretrained causal language model, adapted to the corpus."""
