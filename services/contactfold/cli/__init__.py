"""The command line. It only translates; heavy imports wait until a command runs."""
