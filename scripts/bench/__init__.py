"""./dev bench: swell beside llc."""
