"""The scoring interface and the frozen encoders. They know no paper."""
