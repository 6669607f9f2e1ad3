"""Write and read runs. MLflow takes seconds to import, so that waits until a `Store` is opened."""

from ablate.tracking.credentials import redact
from ablate.tracking.outbox import Outbox
from ablate.tracking.store import Store
from ablate.tracking.ui import serve

__all__ = ["Outbox", "Store", "redact", "serve"]
