"""From the names, keys and options of a question to the stored result that answers it."""
