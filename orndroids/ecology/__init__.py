"""Food, hunger, wounds, death and birth."""
