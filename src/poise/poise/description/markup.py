"""From the bytes of a URDF or xacro file to plain URDF elements."""

import contextlib
import re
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

from poise.description.files import choices, read_bytes
from poise.description.source import UNFOUND, Finder
from poise.errors import PoiseError

LARGEST_URDF = 5_000_000
"""In bytes."""

_MOST_MACRO_CALLS = 5_000
_COMMENT = re.compile(r"<!--.*?(?:-->|(?=<!--)|\Z)", re.DOTALL)
_ARGUMENT = re.compile(r"(?:\$\(\s*arg\s+|\barg\(')([^\s')]+)")
_XACRO_LOCK = threading.Lock()  # xacro keeps its state in its module.


def read_elements(
    path: Path, args: Mapping[str, str], finder: Finder, warnings: list[str]
) -> Element:
    """Return a file's ``<robot>``, with any xacro in it expanded; warn of ``args`` left unused."""
    root = parse_elements(read_bytes(path, LARGEST_URDF), path)
    known: set[str] = set()
    if path.suffix.lower() == ".xacro" or any(e.tag.startswith("xacro:") for e in root.iter()):
        root = parse_elements(_expand(path, args, finder, known), path)
    for name in args:
        if name not in known:
            offer = choices(name, sorted(known)) if known else "Leave it out."
            warnings.append(f"{path.name} has no xacro argument '{name}'. {offer}")
    return root


def parse_elements(content: bytes | str, where: object) -> Element:
    """Parse XML as URDF tools do: a prefix needs no declaration, and a comment holds anything."""
    content = _without_comments(content)
    if not content.strip():
        raise PoiseError(f"{where} is empty. Save the robot's URDF in it.")
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    with _xml_errors(content, where):
        parser.Parse(content.lstrip(), True)
    return builder.close()


def _without_comments(content: bytes | str) -> bytes | str:
    """Keep only the line breaks of each closed comment, where strict XML refuses a ``--``."""

    def breaks(comment: re.Match[str]) -> str:
        return "\n" * comment[0].count("\n") if comment[0].endswith("-->") else comment[0]

    if isinstance(content, str):
        return _COMMENT.sub(breaks, content)
    return _COMMENT.sub(breaks, content.decode("latin-1")).encode("latin-1")  # Byte for byte.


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


def _expand(path: Path, args: Mapping[str, str], finder: Finder, known: set[str]) -> str:
    """Return the plain URDF, and add the arguments that its files mention to ``known``."""

    def find(package: str) -> str:
        return str(finder.package(package) or UNFOUND + package)

    def parse(_: None, filename: str) -> minidom.Document:
        file = finder.file(filename)
        if file is None:
            raise PoiseError(
                f"{path} includes {filename.replace(UNFOUND, 'package://')}, which was not found. "
                "Source its workspace, or give its folder under 'packages' in a robot file."
            )
        document = _document(file)
        known.update(tag.getAttribute("name") for tag in document.getElementsByTagName("xacro:arg"))
        known.update(_ARGUMENT.findall(document.toxml()))
        return _without_plugin_arguments(document)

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
    content = _without_comments(read_bytes(file, LARGEST_URDF))
    with _xml_errors(content, file):
        return expatbuilder.parseString(content.lstrip(), namespaces=False)


def _without_plugin_arguments(document: minidom.Document) -> minidom.Document:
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
