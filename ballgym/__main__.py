"""`python -m ballgym` is the `ballgym` program."""

from ballgym.cli.main import main

if __name__ == "__main__":
    main()
