"""./dev witness: LLVM's wait and hazard passes as a second opinion on swell's code."""
