"""./dev fuzz: random programs, run in the emulator and on the host."""
