"""The step from format 1, which release 0.1.0 wrote, to format 2."""

from gibbsmix.core.files import Contents


def migrate(parts: dict[str, Contents]) -> dict[str, Contents]:
    """The parts of a fit, of segments or of a checkpoint, as format 2 has them."""
    return parts
