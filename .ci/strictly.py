"""The command line, with anything deprecated that volmon itself uses as an error."""

import warnings

from volmon.cli import main

if __name__ == "__main__":
    for category in (DeprecationWarning, PendingDeprecationWarning, FutureWarning):
        # Python's -W option can name one module, but not a package.
        warnings.filterwarnings("error", category=category, module=r"volmon(\.|$)")
    main()
