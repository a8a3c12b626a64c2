"""`python -m miasuite`."""

from miasuite.cli import main

if __name__ == "__main__":
    main()
