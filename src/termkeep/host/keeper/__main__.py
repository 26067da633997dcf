"""The keeper's entry point. It runs under `python -S -I`, where no package is on the path."""

import os
import sys

if __name__ == "__main__":
    # Last on the path, so that nothing installed beside termkeep shadows the standard library.
    sys.path.append(os.path.abspath(os.path.join(__file__, *[os.pardir] * 4)))

    if sys.platform == "win32":
        from termkeep.host.windows.keeper import main
    else:
        from termkeep.host.posix.keeper import main

    main(sys.argv[1:])
