"""From the bytes of a URDF or xacro file to plain URDF elements."""

import contextlib
import sys
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch
from xml.dom import expatbuilder, minidom
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import xacro
from xacro import substitution_args

from poise.description.files import read_bytes
from poise.description.source import UNFOUND, Finder
from poise.errors import PoiseError

LARGEST_URDF = 5_000_000
"""In bytes."""

_MOST_MACRO_CALLS = 5_000
_XACRO_LOCK = threading.Lock()  # xacro keeps its state in its module.


def read_elements(path: Path, args: Mapping[str, str], finder: Finder) -> Element:
    """Return a file's ``<robot>``, with any xacro in it expanded."""
    content = read_bytes(path, LARGEST_URDF)
    root = parse_elements(content, path)
    if path.suffix.lower() == ".xacro" or any(e.tag.startswith("xacro:") for e in root.iter()):
        return parse_elements(_expand(path, args, finder), path)
    return root


def parse_elements(content: bytes | str, where: object) -> Element:
    """Parse XML as URDF tools do: a prefix needs no declaration."""
    if not content.strip():
        raise PoiseError(f"{where} is empty. Save the robot's URDF in it.")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    with _xml_errors(content, where):
        parser.Parse(content.lstrip(), True)
    return builder.close()


@contextlib.contextmanager
def _xml_errors(content: bytes | str, where: object) -> Iterator[None]:
    try:
        yield
    except expat.ExpatError as error:
        blank_lines = len(content.splitlines()) - len(content.lstrip().splitlines())
        raise PoiseError(
            f"{where}, line {error.lineno + blank_lines}: broken XML "
            f"({expat.ErrorString(error.code)}). Look there for an unclosed tag or quote, or for "
            "text that is not saved as UTF-8."
        ) from error
    except (ValueError, LookupError) as error:
        raise PoiseError(f"{where}: {error}. Save it as UTF-8.") from error


def _expand(path: Path, args: Mapping[str, str], finder: Finder) -> str:
    def find(package: str) -> str:
        return str(finder.package(package) or UNFOUND + package)

    def parse(_: None, filename: str) -> minidom.Document:
        file = finder.file(filename)
        if file is None:
            raise PoiseError(
                f"{path} includes {filename.replace(UNFOUND, 'package://')}, which was not found. "
                "Source its workspace, or give its folder under 'packages' in a robot file."
            )
        return _document(file)

    expand_macro, calls = xacro.handle_macro_call, 0

    def counted(node: Any, *rest: Any) -> Any:
        nonlocal calls
        calls += node.tagName.startswith("xacro:")
        if calls > _MOST_MACRO_CALLS:
            raise PoiseError(
                f"{path} makes more than {_MOST_MACRO_CALLS} macro calls, which is the limit. "
                "Look for a macro that calls itself."
            )
        return expand_macro(node, *rest)

    # xacro has no hooks: it asks ROS for packages, and reads files in the locale's encoding.
    with (
        _XACRO_LOCK,
        contextlib.redirect_stdout(sys.stderr),
        patch.object(substitution_args, "_eval_find", find),
        patch.dict(substitution_args._eval_dict, find=find),
        patch.multiple(xacro, parse=parse, handle_macro_call=counted),
    ):
        try:
            return xacro.process_file(str(path), mappings=dict(args)).documentElement.toxml()
        except PoiseError:
            raise
        except Exception as error:  # xacro evaluates Python, which may raise anything.
            raise PoiseError(_explain(error, path)) from error


def _document(file: Path) -> minidom.Document:
    content = read_bytes(file, LARGEST_URDF)
    with _xml_errors(content, file):
        document = expatbuilder.parseString(content.lstrip(), namespaces=False)
    # poise runs no plugin, so an argument that only a plugin needs must not be asked for.
    for plugin in document.getElementsByTagName("plugin"):
        for element in plugin.getElementsByTagName("*"):
            if element.tagName == "bodyName" or element.tagName.startswith("xacro:"):
                continue
            for node in element.childNodes:
                if isinstance(node, minidom.Text) and "$(" in node.data:
                    node.data = ""
    return document


def _explain(error: BaseException, path: Path) -> str:
    cause: Any = error
    while cause is not None:
        if isinstance(cause, substitution_args.ArgException):
            return (
                f"{path} needs the xacro argument '{cause}', which has no default. "
                f"Pass --arg {cause}:=VALUE, or set it under 'args' in a robot file."
            )
        cause = getattr(cause, "exc", None)
    text = " ".join(str(error).split())[:400]
    return f"xacro could not expand {path}: {text}. Correct that in the file, or in its arguments."
