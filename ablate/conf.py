"""Makes `pkg://ablate.conf` work in a checkout, where `conf/` lies beside this package. A wheel has it inside."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

if spec := spec_from_file_location(__name__, Path(__file__).resolve().parents[1] / "conf" / "__init__.py"):
    sys.modules[__name__] = module_from_spec(spec)
