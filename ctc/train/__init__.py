"""From annotation to a model."""

import os

# Threads that spin while they wait take ten times as long on a busy machine. It is read once,
# when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
