"""Reproduction of the tables and figures of Schultz (2019) and of Yuan, Suh and Pandey (2018)."""
