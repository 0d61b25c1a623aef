import sys

from chromview.cli import main

sys.exit(main())
