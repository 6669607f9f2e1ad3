"""Write and read runs. MLflow takes seconds to import, so that waits until a `Store` is opened."""

from ablate.tracking.store import Store
from ablate.tracking.ui import serve

__all__ = ["Store", "serve"]
