"""The explorer: the questions of the public interface, as pages in a browser."""
