"""`python -m stoker`, for where the wheel's `stoker` command isn't on PATH."""

from _stoker_command import main

if __name__ == "__main__":
    main()
