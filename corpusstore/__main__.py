"""`python -m corpusstore`."""

from corpusstore.cli.main import main

main()
