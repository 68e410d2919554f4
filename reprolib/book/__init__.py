"""What the pages of the book show, made from result files alone."""
