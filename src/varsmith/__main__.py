import sys

from varsmith.cli.main import main

sys.exit(main())
