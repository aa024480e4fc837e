"""The method `matrix`: a GAN that generates the word matrix of a whole line (Schultz, 2019)."""
