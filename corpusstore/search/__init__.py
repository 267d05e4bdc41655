"""Finding words and patterns in a text, by its position index or by a scan."""
