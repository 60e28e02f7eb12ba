import sys

from rltui.cli.main import main

sys.exit(main())
