"""`python -m kinact_cli`, which is how `torchrun` starts the command."""

from kinact_cli.main import main

if __name__ == "__main__":
    main()
