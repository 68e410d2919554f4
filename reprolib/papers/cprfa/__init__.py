"""CPRFA: complementary products with attention (Wang, Ji, Liang and Liu, 2022)."""
