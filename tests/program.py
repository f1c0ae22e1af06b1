"""The `ballgym` program, run in the tests' own process."""

import json

from typer.testing import CliRunner

from ballgym.cli.main import app


class Program:
    def __call__(self, *arguments):
        """Run a command that must succeed, and return what it printed."""
        result = self._run(arguments)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def json(self, *arguments):
        """Run a command with --json, and return the value that it printed."""
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments):
        """Run a command that must refuse its input, and return its message."""
        result = self._run(arguments)
        assert result.exit_code == 2
        assert result.stdout == ""
        return result.stderr

    def _run(self, arguments):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(app, words, catch_exceptions=False)
