"""Scaling studies. scale_study.py is the command; docs/guides/scaling.md is the manual."""

from typing import Any

Json = dict[str, Any]
Options = dict[str, str]


class UsageError(Exception):
    """The study cannot be made as it was asked for."""


class StoppedError(Exception):
    """A signal, or the job's time limit, has ended the sweep early."""
