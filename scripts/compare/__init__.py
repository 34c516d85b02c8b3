"""Running the kernels of LLVM's tests beside llc's code for them."""
