"""The command line. Nothing heavy is imported before a command runs."""

from gibbsmix.cli.app import main

__all__ = ["main"]
