"""A command's --help, as most programs word it: a flag alone, and a value by name."""

from typing import Any

from typer.core import TyperCommand, TyperOption

_VALUES = {"--out": "PATH", "--stimuli": "FILE", "--missing": "CODE"}


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if not isinstance(each, TyperOption))
        return ["[OPTIONS]", *(_form(each) for each in arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for each in self.get_params(ctx):
            is_option = isinstance(each, TyperOption)
            title = getattr(each, "rich_help_panel", None) if is_option else "Arguments"
            sections.setdefault(title or "Options", []).append((_form(each), _text(each)))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def _form(parameter: Any) -> str:
    if not isinstance(parameter, TyperOption):
        name = parameter.name.upper() + "..." * (parameter.nargs != 1)
        return str(name if parameter.required else f"[{name}]")
    name = max(parameter.opts, key=len)
    value = parameter.metavar or _VALUES.get(name, name.lstrip("-").replace("-", "_").upper())
    return name if parameter.is_flag else f"{name} {value}"


def _text(parameter: Any) -> str:
    default = parameter.show_default
    if not isinstance(default, str):
        shown = (
            default and parameter.default is not None and not getattr(parameter, "is_flag", False)
        )
        default = str(parameter.default) if shown else ""
    if parameter.required:
        return str(parameter.help) + " Required." * isinstance(parameter, TyperOption)
    return str(parameter.help) + f" Default: {default}." * bool(default)
