"""What every compiled loop is built from."""
