"""How far the uses of each word differ between splits, and whether chance explains it."""
