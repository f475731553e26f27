import os

from hypothesis import HealthCheck, settings

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

common = {
    "deadline": None,
    "database": None,
    "report_multiple_bugs": False,
    "suppress_health_check": list(HealthCheck),
}
settings.register_profile("default", max_examples=40, derandomize=True, **common)
settings.register_profile("long", max_examples=1000, derandomize=False, **common)
settings.load_profile("default")
