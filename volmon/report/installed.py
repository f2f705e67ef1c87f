"""Files that come with volmon's dependencies."""

from importlib.metadata import distribution
from pathlib import Path


def installed_file(package: str, path: str) -> Path:
    """Found without importing the package, which takes longer than drawing a page."""
    return Path(str(distribution(package).locate_file(f"{package}/{path}")))
