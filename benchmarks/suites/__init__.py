"""A module for each suite of `./run bench`, with a function `run(setup)`."""
