"""The installed version. It has its own module so that importing the package does not read any metadata."""

from importlib.metadata import version

__version__ = version("wordgan")
