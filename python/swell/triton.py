"""Makes stock Triton generate its AMD code with swell. Call `enable()`, or set SWELL_TRITON to 1 or strict."""

# First, because under SWELL_TRITON importing Triton calls the plugin, which must not be half imported then.
import triton  # noqa: F401

from ._plugin import FallbackWarning, disable, enable

__all__ = ["FallbackWarning", "disable", "enable"]
