"""`python -m orndroids`."""

from orndroids.cli import main

if __name__ == "__main__":
    main()
